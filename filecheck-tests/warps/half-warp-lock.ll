; Each half of a warp takes a lock, between __syncwarp calls on that half alone.
; RUN: expect %s
; run: --chip=sm_80 --block=32 zeros:i32:17
; want: arg0 = [2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 0]
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define dso_local ptx_kernel void @k(ptr noundef %0) local_unnamed_addr #0 {
  %2 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %3 = and i32 %2, 15
  %4 = and i32 %2, 16
  %5 = shl nuw i32 65535, %4
  %6 = icmp eq i32 %3, 0
  br i1 %6, label %7, label %12

7:
  %8 = getelementptr inbounds nuw i8, ptr %0, i64 64
  br label %9

9:
  %10 = cmpxchg ptr %8, i32 0, i32 1 seq_cst seq_cst, align 4
  %11 = extractvalue { i32, i1 } %10, 1
  br i1 %11, label %12, label %9, !llvm.loop !8

12:
  tail call void @llvm.nvvm.bar.warp.sync(i32 %5)
  %13 = zext nneg i32 %3 to i64
  %14 = getelementptr inbounds nuw i32, ptr %0, i64 %13
  %15 = load volatile i32, ptr %14, align 4, !tbaa !4
  %16 = add nsw i32 %15, 1
  store volatile i32 %16, ptr %14, align 4, !tbaa !4
  tail call void @llvm.nvvm.membar.gl()
  tail call void @llvm.nvvm.bar.warp.sync(i32 %5)
  br i1 %6, label %17, label %20

17:
  %18 = getelementptr inbounds nuw i8, ptr %0, i64 64
  %19 = atomicrmw xchg ptr %18, i32 0 seq_cst, align 4
  br label %20

20:
  ret void
}

declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #1

declare void @llvm.nvvm.bar.warp.sync(i32) #2

declare void @llvm.nvvm.membar.gl() #3

attributes #0 = { convergent mustprogress noinline norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+ptx88,+sm_80" "uniform-work-group-size"="true" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { convergent nocallback nounwind }
attributes #3 = { nocallback nounwind }

!llvm.module.flags = !{!0, !1, !2}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!2 = !{i32 7, !"frame-pointer", i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C++ TBAA"}
!8 = distinct !{!8, !9}
!9 = !{!"llvm.loop.mustprogress"}
