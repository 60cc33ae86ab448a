; Lanes that have returned need not arrive at a ballot.
; RUN: expect %s
; run: --chip=sm_80 --block=32 zeros:i32:32 iota:i32:32 1
; want: arg0 = [0, 32, 0, 32, 0, 32, 0, 32, 0, 32, 0, 32, 0, 32, 0, 32, 0, 32, 0, 32, 0, 32, 0, 32, 0, 32, 0, 32, 0, 32, 0, 32]
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define dso_local ptx_kernel void @k(ptr noundef writeonly captures(none) %0, ptr noundef readonly captures(none) %1, i32 noundef %2) local_unnamed_addr #0 {
  %4 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %5 = icmp eq i32 %2, 0
  %6 = zext nneg i32 %4 to i64
  br i1 %5, label %15, label %7

7:
  %8 = getelementptr inbounds nuw i32, ptr %1, i64 %6
  %9 = load i32, ptr %8, align 4, !tbaa !4
  %10 = and i32 %9, 1
  %11 = icmp eq i32 %10, 0
  br i1 %11, label %21, label %12

12:
  %13 = tail call noundef i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 true)
  %14 = tail call noundef i32 @__nv_popc(i32 noundef %13) #4
  br label %15

15:
  %16 = phi i32 [ %14, %12 ], [ 0, %3 ]
  %17 = tail call noundef i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 true)
  %18 = tail call noundef i32 @__nv_popc(i32 noundef %17) #4
  %19 = add nsw i32 %18, %16
  %20 = getelementptr inbounds nuw i32, ptr %0, i64 %6
  store i32 %19, ptr %20, align 4, !tbaa !4
  br label %21

21:
  ret void
}

declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #1

declare dso_local i32 @__nv_popc(i32 noundef) local_unnamed_addr #2

declare i32 @llvm.nvvm.vote.ballot.sync(i32, i1) #3

attributes #0 = { convergent mustprogress noinline norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+ptx88,+sm_80" "uniform-work-group-size"="true" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { convergent nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+ptx88,+sm_80" }
attributes #3 = { convergent nocallback nounwind memory(inaccessiblemem: readwrite) }
attributes #4 = { convergent nounwind }

!llvm.module.flags = !{!0, !1, !2}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!2 = !{i32 7, !"frame-pointer", i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C++ TBAA"}
