; clang -O2 for spir64 merges `do { do { … } while (x & 1); } while (sub_group_any(x != 0));` into one loop.
; Every lane still calls sub_group_any together.
; RUN: expect %s
; run: --block=8 zeros:i32:8 list:i32:1,2,3,4,5,6,7,200
; want: arg0 = [5, 6, 6, 6, 6, 7, 7, 8]
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64"

define dso_local spir_kernel void @walk(ptr addrspace(1) noundef writeonly align 4 captures(none) %0, ptr addrspace(1) noundef readonly align 4 captures(none) %1) local_unnamed_addr #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #4
  %4 = getelementptr inbounds nuw i32, ptr addrspace(1) %1, i64 %3
  %5 = load i32, ptr addrspace(1) %4, align 4, !tbaa !4
  br label %6

6:
  %7 = phi i32 [ %5, %2 ], [ %9, %13 ]
  %8 = phi i32 [ 0, %2 ], [ %10, %13 ]
  %9 = ashr i32 %7, 1
  %10 = add nuw nsw i32 %8, 1
  %11 = and i32 %7, 2
  %12 = icmp eq i32 %11, 0
  br i1 %12, label %14, label %13

13:
  br label %6

14:
  %15 = icmp ne i32 %9, 0
  %16 = zext i1 %15 to i32
  %17 = tail call spir_func i32 @_Z13sub_group_anyi(i32 noundef %16) #5
  %18 = icmp eq i32 %17, 0
  br i1 %18, label %19, label %13

19:
  %20 = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #4
  %21 = getelementptr inbounds nuw i32, ptr addrspace(1) %0, i64 %20
  store i32 %10, ptr addrspace(1) %21, align 4, !tbaa !4
  ret void
}

define dso_local spir_func void @__clang_ocl_kern_imp_walk(ptr addrspace(1) noundef writeonly align 4 captures(none) %0, ptr addrspace(1) noundef readonly align 4 captures(none) %1) local_unnamed_addr #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #4
  %4 = getelementptr inbounds nuw i32, ptr addrspace(1) %1, i64 %3
  %5 = load i32, ptr addrspace(1) %4, align 4, !tbaa !4
  br label %6

6:
  %7 = phi i32 [ %5, %2 ], [ %9, %13 ]
  %8 = phi i32 [ 0, %2 ], [ %10, %13 ]
  %9 = ashr i32 %7, 1
  %10 = add nuw nsw i32 %8, 1
  %11 = and i32 %7, 2
  %12 = icmp eq i32 %11, 0
  br i1 %12, label %14, label %13

13:
  br label %6

14:
  %15 = icmp ne i32 %9, 0
  %16 = zext i1 %15 to i32
  %17 = tail call spir_func i32 @_Z13sub_group_anyi(i32 noundef %16) #5
  %18 = icmp eq i32 %17, 0
  br i1 %18, label %19, label %13

19:
  %20 = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #4
  %21 = getelementptr inbounds nuw i32, ptr addrspace(1) %0, i64 %20
  store i32 %10, ptr addrspace(1) %21, align 4, !tbaa !4
  ret void
}

declare dso_local spir_func i64 @_Z13get_global_idj(i32 noundef) local_unnamed_addr #2

declare dso_local spir_func i32 @_Z13sub_group_anyi(i32 noundef) local_unnamed_addr #3

attributes #0 = { convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="false" }
attributes #1 = { alwaysinline convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="false" }
attributes #2 = { convergent mustprogress nofree nounwind willreturn memory(none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #3 = { convergent nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #4 = { convergent nounwind willreturn memory(none) }
attributes #5 = { convergent nounwind }

!llvm.module.flags = !{!0, !1}
!opencl.ocl.version = !{!2}
!opencl.spir.version = !{!2}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 7, !"frame-pointer", i32 2}
!2 = !{i32 2, i32 0}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C/C++ TBAA"}
!8 = !{i32 1, i32 1}
!9 = !{!"none", !"none"}
!10 = !{!"int*", !"int*"}
!11 = !{!"", !"const"}
