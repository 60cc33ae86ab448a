// Reads MLIR's registry of passes. src/registry.rs declares these functions.

#include "mlir/CAPI/Support.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/CommandLine.h"

using namespace mlir;

static const PassRegistryEntry *lookup(StringRef name) {
  if (const PassInfo *pass = PassInfo::lookup(name))
    return pass;
  return PassPipelineInfo::lookup(name);
}

extern "C" {

MlirStringRef koptPassSummary(MlirStringRef name) {
  const PassRegistryEntry *entry = lookup(unwrap(name));
  return wrap(entry ? entry->getPassDescription() : StringRef());
}

void koptPrintPassNames(MlirStringCallback print, void *state) {
  // The registry cannot be walked, but this parser makes one of LLVM's options of each entry.
  static PassNameCLParser parser("", "");
  for (const auto &option : llvm::cl::getRegisteredOptions())
    if (lookup(option.first))
      print(wrap((option.first + "\n").str()), state);
}
}
