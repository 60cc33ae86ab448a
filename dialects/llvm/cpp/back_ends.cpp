// Keeps LLVM's back ends for other processors out of the link. Two of upstream's passes register every one, which would
// add 70 MB. With these empty definitions the linker never opens those libraries, and such a pass finds no target.

extern "C" {

#define OMIT(name)                                                                                                      \
  [[gnu::weak]] void LLVMInitialize##name##TargetInfo() {}                                                              \
  [[gnu::weak]] void LLVMInitialize##name##Target() {}                                                                  \
  [[gnu::weak]] void LLVMInitialize##name##TargetMC() {}                                                                \
  [[gnu::weak]] void LLVMInitialize##name##AsmPrinter() {}                                                              \
  [[gnu::weak]] void LLVMInitialize##name##AsmParser() {}

#ifndef KOPT_ALL_BACK_ENDS
OMIT(AMDGPU) OMIT(ARM) OMIT(AVR) OMIT(BPF) OMIT(Hexagon) OMIT(Lanai) OMIT(LoongArch) OMIT(M68k) OMIT(Mips)
OMIT(MSP430) OMIT(PowerPC) OMIT(RISCV) OMIT(Sparc) OMIT(SystemZ) OMIT(VE) OMIT(WebAssembly) OMIT(XCore) OMIT(Xtensa)
#ifndef __aarch64__
OMIT(AArch64)
#endif
#ifndef __x86_64__
OMIT(X86)
#endif
#endif

// A call of this makes the linker take this file before it meets those names.
void koptOmitBackEnds() {}
}
