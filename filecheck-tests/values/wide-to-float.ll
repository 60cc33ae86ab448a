; 128-bit integers round to the nearest float, ties to even, by all of their bits.
; RUN: expect %s
; run: --block=9 zeros:u64:9 zeros:u32:9 list:u64:0,0,1,0,18446744073709551615,18446744073709551615,1099511627777,1,140737488355329,68719476736,140737488355328,68719476736,0,9223372036854775808,18446744073709551615,9223372036854775807,18446673704965373951,18446744073709551551
; want: arg0 = [0, 4607182418800017408, 13830554455654793216, 4895412795220164608, 5057542381537067009, 5057542381537067008, 14402511608330846208, 5179139571476070400, 14145806429839163392]
; want: arg1 = [0, 1065353216, 3212836864, 1602224129, 1904214016, 1904214016, 4278190080, 2130706432, 3800039425]
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %doubles, ptr %floats, ptr %in) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %p = getelementptr i128, ptr %in, i32 %t
  %x = load i128, ptr %p
  %d = sitofp i128 %x to double
  %f = sitofp i128 %x to float
  %pd = getelementptr double, ptr %doubles, i32 %t
  %pf = getelementptr float, ptr %floats, i32 %t
  store double %d, ptr %pd
  store float %f, ptr %pf
  ret void
}
