; A switch on __int128.
; RUN: expect %s
; run: --block=5 zeros:i32:5 list:i64:3,0,3,1,-9,-1,3,2,-9,0
; want: arg0 = [1, 2, 60, -3, -4]
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define dso_local ptx_kernel void @k(ptr noundef captures(none) %0, ptr noundef readonly captures(none) %1) local_unnamed_addr #0 {
  %3 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %4 = zext nneg i32 %3 to i64
  %5 = getelementptr inbounds nuw i128, ptr %1, i64 %4
  %6 = load i128, ptr %5, align 16, !tbaa !11
  switch i128 %6, label %16 [
    i128 3, label %7
    i128 18446744073709551619, label %9
    i128 -9, label %13
  ]

7:
  %8 = getelementptr inbounds nuw i32, ptr %0, i64 %4
  store i32 1, ptr %8, align 4, !tbaa !6
  br label %19

9:
  %10 = getelementptr inbounds nuw i32, ptr %0, i64 %4
  %11 = load i32, ptr %10, align 4, !tbaa !6
  %12 = add nsw i32 %11, 2
  store i32 %12, ptr %10, align 4, !tbaa !6
  br label %19

13:
  %14 = mul nuw nsw i32 %3, 30
  %15 = getelementptr inbounds nuw i32, ptr %0, i64 %4
  store i32 %14, ptr %15, align 4, !tbaa !6
  br label %19

16:
  %17 = sub nsw i32 0, %3
  %18 = getelementptr inbounds nuw i32, ptr %0, i64 %4
  store i32 %17, ptr %18, align 4, !tbaa !6
  br label %19

19:
  ret void
}

declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #1

attributes #0 = { mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: readwrite) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_75" "target-features"="+ptx88,+sm_75" "uniform-work-group-size"="true" }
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
