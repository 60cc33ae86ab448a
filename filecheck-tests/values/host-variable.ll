; A variable that only the host uses stays, for cuModuleGetGlobal. A pointer has its value before the first launch.
; RUN: expect %s
; compile: --chip=sm_90
; has: only_the_host_uses
; has: pointer = generic\(target\)
; has: ld\.const
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@table = dso_local addrspace(4) externally_initialized constant [4 x float] zeroinitializer, align 4
@given = dso_local addrspace(4) externally_initialized constant [4 x float] [float 1.000000e+00, float 2.000000e+00, float 3.000000e+00, float 4.000000e+00], align 4
@only_the_host_uses = dso_local local_unnamed_addr addrspace(1) externally_initialized global i32 7, align 4
@target = dso_local addrspace(1) externally_initialized global i32 3, align 4
@pointer = dso_local addrspace(1) externally_initialized global ptr addrspacecast (ptr addrspace(1) @target to ptr), align 8
@llvm.compiler.used = appending global [4 x ptr] [ptr addrspacecast (ptr addrspace(4) @given to ptr), ptr addrspacecast (ptr addrspace(1) @pointer to ptr), ptr addrspacecast (ptr addrspace(4) @table to ptr), ptr addrspacecast (ptr addrspace(1) @target to ptr)], section "llvm.metadata"

define dso_local ptx_kernel void @k(ptr noundef writeonly captures(none) %0) local_unnamed_addr #0 {
  %2 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %3 = zext nneg i32 %2 to i64
  %4 = getelementptr inbounds nuw float, ptr addrspacecast (ptr addrspace(4) @table to ptr), i64 %3
  %5 = load float, ptr %4, align 4, !tbaa !8
  %6 = load float, ptr addrspacecast (ptr addrspace(4) @table to ptr), align 4, !tbaa !8
  %7 = fadd contract float %5, %6
  %8 = load float, ptr getelementptr inbounds nuw (i8, ptr addrspacecast (ptr addrspace(4) @given to ptr), i64 4), align 4, !tbaa !8
  %9 = fadd contract float %7, %8
  %10 = load ptr, ptr addrspacecast (ptr addrspace(1) @pointer to ptr), align 8, !tbaa !10
  %11 = load i32, ptr %10, align 4, !tbaa !4
  %12 = sitofp i32 %11 to float
  %13 = fadd contract float %9, %12
  %14 = getelementptr inbounds nuw float, ptr %0, i64 %3
  store float %13, ptr %14, align 4, !tbaa !8
  ret void
}

declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #1

attributes #0 = { mustprogress nofree noinline norecurse nosync nounwind willreturn memory(read, argmem: readwrite, inaccessiblemem: none, target_mem0: none, target_mem1: none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_90" "target-features"="+ptx88,+sm_90" "uniform-work-group-size"="true" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }

!llvm.module.flags = !{!0, !1, !2}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!2 = !{i32 7, !"frame-pointer", i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C++ TBAA"}
!8 = !{!9, !9, i64 0}
!9 = !{!"float", !6, i64 0}
!10 = !{!11, !11, i64 0}
!11 = !{!"p1 int", !12, i64 0}
!12 = !{!"any pointer", !6, i64 0}
