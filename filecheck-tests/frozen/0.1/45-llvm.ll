; kopt dump {"format":1,"step":"45-llvm","options":{"chip":"sm_75","plan":true},"stage":"spmd-to-ptx","rest":[]}
; ModuleID = 'LLVMDialectModule'
source_filename = "LLVMDialectModule"
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: readwrite)
define ptx_kernel void @saxpy(ptr addrspace(1) align 4 captures(none) %0, ptr addrspace(1) readonly align 4 captures(none) %1, float %2, i32 %3) #0 {
  %5 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %6 = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %7 = mul i32 %5, %6
  %8 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %9 = add i32 %7, %8
  %10 = icmp slt i32 %9, %3
  br i1 %10, label %11, label %18

11:                                               ; preds = %4
  %12 = sext i32 %9 to i64
  %13 = getelementptr [4 x i8], ptr addrspace(1) %1, i64 %12
  %14 = load float, ptr addrspace(1) %13, align 4
  %15 = getelementptr [4 x i8], ptr addrspace(1) %0, i64 %12
  %16 = load float, ptr addrspace(1) %15, align 4
  %17 = call float @llvm.fma.f32(float %2, float %14, float %16)
  store float %17, ptr addrspace(1) %15, align 4
  br label %18

18:                                               ; preds = %11, %4
  ret void
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: readwrite)
define ptx_kernel void @saxpy__plan1(ptr addrspace(1) align 16 captures(none) %0, ptr addrspace(1) readonly align 16 captures(none) %1, float %2, i32 %3) #0 {
  %5 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %6 = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %7 = mul nuw nsw i32 %5, %6
  %8 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %9 = add nuw nsw i32 %7, %8
  %10 = shl nuw nsw i32 %9, 2
  %11 = icmp slt i32 %10, %3
  br i1 %11, label %12, label %34

12:                                               ; preds = %4
  %13 = zext nneg i32 %10 to i64
  %14 = getelementptr [4 x i8], ptr addrspace(1) %1, i64 %13
  %15 = load <4 x float>, ptr addrspace(1) %14, align 16
  %16 = extractelement <4 x float> %15, i64 0
  %17 = extractelement <4 x float> %15, i64 1
  %18 = extractelement <4 x float> %15, i64 2
  %19 = extractelement <4 x float> %15, i64 3
  %20 = getelementptr [4 x i8], ptr addrspace(1) %0, i64 %13
  %21 = load <4 x float>, ptr addrspace(1) %20, align 16
  %22 = extractelement <4 x float> %21, i64 0
  %23 = extractelement <4 x float> %21, i64 1
  %24 = extractelement <4 x float> %21, i64 2
  %25 = extractelement <4 x float> %21, i64 3
  %26 = call float @llvm.fma.f32(float %2, float %16, float %22)
  %27 = call float @llvm.fma.f32(float %2, float %17, float %23)
  %28 = call float @llvm.fma.f32(float %2, float %18, float %24)
  %29 = call float @llvm.fma.f32(float %2, float %19, float %25)
  %30 = insertelement <4 x float> poison, float %26, i64 0
  %31 = insertelement <4 x float> %30, float %27, i64 1
  %32 = insertelement <4 x float> %31, float %28, i64 2
  %33 = insertelement <4 x float> %32, float %29, i64 3
  store <4 x float> %33, ptr addrspace(1) %20, align 16
  br label %34

34:                                               ; preds = %12, %4
  ret void

; uselistorder directives
  uselistorder i64 %13, { 1, 0 }
}

; Function Attrs: nofree norecurse nosync nounwind memory(argmem: readwrite)
define ptx_kernel void @saxpy__plan2(ptr addrspace(1) align 16 captures(none) %0, ptr addrspace(1) readonly align 16 captures(none) %1, float %2, i32 %3) #1 {
  %5 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %6 = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %7 = mul nuw nsw i32 %5, %6
  %8 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %9 = add nuw nsw i32 %7, %8
  %10 = shl nuw nsw i32 %9, 2
  %11 = or disjoint i32 %10, 3
  %12 = icmp slt i32 %11, %3
  br i1 %12, label %13, label %.preheader

13:                                               ; preds = %4
  %14 = zext nneg i32 %10 to i64
  %15 = getelementptr [4 x i8], ptr addrspace(1) %1, i64 %14
  %16 = load <4 x float>, ptr addrspace(1) %15, align 16
  %17 = extractelement <4 x float> %16, i64 0
  %18 = extractelement <4 x float> %16, i64 1
  %19 = extractelement <4 x float> %16, i64 2
  %20 = extractelement <4 x float> %16, i64 3
  %21 = getelementptr [4 x i8], ptr addrspace(1) %0, i64 %14
  %22 = load <4 x float>, ptr addrspace(1) %21, align 16
  %23 = extractelement <4 x float> %22, i64 0
  %24 = extractelement <4 x float> %22, i64 1
  %25 = extractelement <4 x float> %22, i64 2
  %26 = extractelement <4 x float> %22, i64 3
  %27 = call float @llvm.fma.f32(float %2, float %17, float %23)
  %28 = call float @llvm.fma.f32(float %2, float %18, float %24)
  %29 = call float @llvm.fma.f32(float %2, float %19, float %25)
  %30 = call float @llvm.fma.f32(float %2, float %20, float %26)
  %31 = insertelement <4 x float> poison, float %27, i64 0
  %32 = insertelement <4 x float> %31, float %28, i64 1
  %33 = insertelement <4 x float> %32, float %29, i64 2
  %34 = insertelement <4 x float> %33, float %30, i64 3
  store <4 x float> %34, ptr addrspace(1) %21, align 16
  br label %.loopexit

.preheader:                                       ; preds = %4, %45
  %35 = phi i32 [ %46, %45 ], [ 0, %4 ]
  %36 = add nuw nsw i32 %35, %10
  %37 = icmp slt i32 %36, %3
  br i1 %37, label %38, label %45

38:                                               ; preds = %.preheader
  %39 = zext nneg i32 %36 to i64
  %40 = getelementptr [4 x i8], ptr addrspace(1) %1, i64 %39
  %41 = load float, ptr addrspace(1) %40, align 4
  %42 = getelementptr [4 x i8], ptr addrspace(1) %0, i64 %39
  %43 = load float, ptr addrspace(1) %42, align 4
  %44 = call float @llvm.fma.f32(float %2, float %41, float %43)
  store float %44, ptr addrspace(1) %42, align 4
  br label %45

45:                                               ; preds = %38, %.preheader
  %46 = add nuw nsw i32 %35, 1
  %exitcond.not = icmp eq i32 %46, 4
  br i1 %exitcond.not, label %.loopexit, label %.preheader, !llvm.loop !1

.loopexit:                                        ; preds = %45, %13
  ret void

; uselistorder directives
  uselistorder ptr addrspace(1) %0, { 1, 0 }
  uselistorder ptr addrspace(1) %1, { 1, 0 }
  uselistorder float %2, { 4, 0, 1, 2, 3 }
  uselistorder i32 %10, { 2, 0, 1 }
  uselistorder i64 %14, { 1, 0 }
  uselistorder label %.preheader, { 1, 0 }
  uselistorder i32 %35, { 1, 0 }
  uselistorder i64 %39, { 1, 0 }
  uselistorder i32 %46, { 1, 0 }
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 2147483647) i32 @llvm.nvvm.read.ptx.sreg.ctaid.x() #2

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 1, 1025) i32 @llvm.nvvm.read.ptx.sreg.ntid.x() #2

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #2

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fma.f32(float, float, float) #3

; uselistorder directives
uselistorder ptr @llvm.nvvm.read.ptx.sreg.ctaid.x, { 2, 1, 0 }
uselistorder ptr @llvm.nvvm.read.ptx.sreg.ntid.x, { 2, 1, 0 }
uselistorder ptr @llvm.nvvm.read.ptx.sreg.tid.x, { 2, 1, 0 }
uselistorder ptr @llvm.fma.f32, { 9, 8, 7, 6, 5, 3, 2, 1, 0, 4 }

attributes #0 = { mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: readwrite) }
attributes #1 = { nofree norecurse nosync nounwind memory(argmem: readwrite) }
attributes #2 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #3 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }

!llvm.module.flags = !{!0}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.unroll.disable"}
