; Threads return from a loop that has a barrier and a vote. Those that have exited count as arrived at both.
; RUN: expect %s
; run: --block=64 zeros:i32:64 4
; want: arg0 = [4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 43, 44, 45, 46, 47, 48, 49, 50, 50, 51, 52, 53, 54, 55, 56, 57, 57, 58, 59, 60, 61, 62, 63, 64]
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define dso_local ptx_kernel void @k(ptr noundef writeonly captures(none) %0, i32 noundef %1) local_unnamed_addr #0 {
  %3 = icmp sgt i32 %1, 0
  br i1 %3, label %4, label %24

4:
  %5 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %6 = sub nsw i32 64, %5
  %7 = zext nneg i32 %5 to i64
  %8 = getelementptr inbounds nuw i32, ptr %0, i64 %7
  %9 = tail call i32 @llvm.smax.i32(i32 %6, i32 0)
  %10 = add nuw nsw i32 %9, 7
  %11 = lshr i32 %10, 3
  br label %12

12:
  %13 = phi i32 [ 0, %4 ], [ %22, %16 ]
  %14 = phi i32 [ %5, %4 ], [ %21, %16 ]
  %15 = icmp eq i32 %13, %11
  br i1 %15, label %24, label %16

16:
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %17 = and i32 %14, 1
  %18 = icmp ne i32 %17, 0
  %19 = tail call i1 @llvm.nvvm.vote.any.sync(i32 -1, i1 %18)
  %20 = zext i1 %19 to i32
  %21 = add nuw nsw i32 %14, %20
  store i32 %21, ptr %8, align 4, !tbaa !4
  %22 = add nuw nsw i32 %13, 1
  %23 = icmp eq i32 %22, %1
  br i1 %23, label %24, label %12, !llvm.loop !8

24:
  ret void
}

declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #1

declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32) #2

declare i1 @llvm.nvvm.vote.any.sync(i32, i1) #3

declare i32 @llvm.smax.i32(i32, i32) #4

attributes #0 = { convergent mustprogress noinline norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_90" "target-features"="+ptx88,+sm_90" "uniform-work-group-size"="true" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { convergent nocallback nounwind }
attributes #3 = { convergent nocallback nounwind memory(inaccessiblemem: readwrite) }
attributes #4 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }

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
