; A switch on __int128 whose cases are all small.
; RUN: expect %s
; run: --block=4 zeros:i32:8 list:i64:0,0,5,0,0,1,5,3
; want: arg0 = [100, 50, 0, 0, 0, 0, 1, 1]
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define dso_local ptx_kernel void @k(ptr noundef captures(none) %0, ptr noundef readonly captures(none) %1) local_unnamed_addr #0 {
  %3 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %4 = zext nneg i32 %3 to i64
  %5 = getelementptr inbounds nuw i128, ptr %1, i64 %4
  %6 = load i128, ptr %5, align 16, !tbaa !11
  %7 = getelementptr i32, ptr %0, i64 %4
  switch i128 %6, label %14 [
    i128 0, label %8
    i128 5, label %9
    i128 9, label %11
  ]

8:
  store i32 100, ptr %7, align 4, !tbaa !6
  br label %16

9:
  %10 = atomicrmw add ptr %7, i32 50 seq_cst, align 4
  br label %16

11:
  %12 = load i32, ptr %7, align 4, !tbaa !6
  %13 = add nsw i32 %12, %3
  store i32 %13, ptr %7, align 4, !tbaa !6
  br label %16

14:
  %15 = getelementptr i8, ptr %7, i64 16
  store i32 1, ptr %15, align 4, !tbaa !6
  br label %16

16:
  ret void
}

declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #1

attributes #0 = { mustprogress nofree noinline norecurse nounwind willreturn memory(argmem: readwrite) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_75" "target-features"="+ptx88,+sm_75" "uniform-work-group-size"="true" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.errno.tbaa = !{!6}
!nvvmir.version = !{!10}

!0 = !{i32 2, !"SDK Version", [2 x i32] [i32 12, i32 9]}
!1 = !{i32 1, !"wchar_size", i32 4}
!2 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!3 = !{i32 7, !"frame-pointer", i32 2}
!6 = !{!7, !7, i64 0}
!7 = !{!"int", !8, i64 0}
!8 = !{!"omnipotent char", !9, i64 0}
!9 = !{!"Simple C++ TBAA"}
!10 = !{i32 2, i32 0}
!11 = !{!12, !12, i64 0}
!12 = !{!"__int128", !8, i64 0}
