// Reads LLVM IR. LLVM's readers upgrade a module before anything has checked it, and print or crash if it is broken.
// Here the checks come first.

#include "llvm-c/Core.h"
#include "llvm/AsmParser/LLLexer.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/AutoUpgrade.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#include <mutex>

using namespace llvm;

// Why a module cannot be read. The line is 0 if there is none.
struct Failure {
  char *message;
  uint32_t line, column;
};

namespace {

// They are equally long, so that renaming moves no column.
constexpr StringLiteral ANNOTATIONS = "nvvm.annotations", UNCHECKED = "kopt.annotations";

bool isNumberIn(const Metadata *node, uint64_t least, uint64_t most) {
  auto *number = mdconst::dyn_extract_or_null<ConstantInt>(node);
  return number && number->getValue().uge(least) && number->getValue().ule(most);
}

bool isValidProperty(const GlobalValue &subject, StringRef key, const Metadata *value) {
  auto *function = dyn_cast<Function>(&subject);
  if (!function)
    return is_contained({"texture", "surface", "sampler", "managed"}, key) && isNumberIn(value, 0, UINT32_MAX);
  if (key == "grid_constant") {
    auto *positions = dyn_cast_or_null<MDNode>(value);
    auto isParameter = [&](const MDOperand &position) { return isNumberIn(position, 1, function->arg_size()); };
    return positions && all_of(positions->operands(), isParameter);
  }
  if (!isNumberIn(value, 0, UINT32_MAX))
    return false;
  // An alignment has its parameter's position in the upper half.
  uint64_t number = mdconst::extract<ConstantInt>(value)->getZExtValue();
  return key != "align" || (number >> 16 <= function->arg_size() && isPowerOf2_64(number & 0xffff));
}

/// Each annotation is a function or variable, and then pairs of a key and a value.
Error checkAnnotations(const NamedMDNode *annotations) {
  for (unsigned index = 0; annotations && index < annotations->getNumOperands(); index++) {
    const MDNode *node = annotations->getOperand(index);
    if (!node || node->getNumOperands() % 2 == 0)
      return createStringError("an entry of !nvvm.annotations is not a symbol followed by keys and values");
    auto *subject = mdconst::dyn_extract_or_null<GlobalValue>(node->getOperand(0));
    for (unsigned at = 1; subject && at < node->getNumOperands(); at += 2) {
      auto *key = dyn_cast_or_null<MDString>(node->getOperand(at));
      if (!key || !isValidProperty(*subject, key->getString(), node->getOperand(at + 1)))
        return createStringError("!nvvm.annotations gives '" + subject->getName() + "' an invalid '" +
                                 (key ? key->getString() : "key") + "'");
    }
  }
  return Error::success();
}

/// Renames the annotations, so that the parser does not upgrade them.
void hideAnnotations(std::string &text, LLVMContext &context) {
  if (!StringRef(text).contains(ANNOTATIONS))
    return;
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(text), SMLoc());
  SMDiagnostic unused;
  LLLexer lexer(text, sources, unused, context);
  for (lltok::Kind kind = lexer.Lex(); kind != lltok::Eof && kind != lltok::Error; kind = lexer.Lex()) {
    size_t at = lexer.getLoc().getPointer() + 1 - text.data();
    if (kind == lltok::MetadataVar && lexer.getStrVal() == ANNOTATIONS && !text.compare(at, ANNOTATIONS.size(), ANNOTATIONS))
      copy(UNCHECKED, text.begin() + at);
  }
}

Expected<std::unique_ptr<Module>> readText(StringRef bytes, StringRef name, LLVMContext &context, Failure &failure) {
  std::string text = bytes.str();
  hideAnnotations(text, context);
  SMDiagnostic error;
  std::unique_ptr<Module> module = parseAssembly(MemoryBufferRef(text, name), error, context);
  if (!module) {
    failure.line = std::max(error.getLineNo(), 0);
    failure.column = error.getColumnNo() + 1;
    return createStringError(error.getMessage());
  }
  if (NamedMDNode *hidden = module->getNamedMetadata(UNCHECKED)) {
    if (Error invalid = checkAnnotations(hidden))
      return invalid;
    for (MDNode *node : hidden->operands())
      module->getOrInsertNamedMetadata(ANNOTATIONS)->addOperand(node);
    hidden->eraseFromParent();
    UpgradeNVVMAnnotations(*module);
  }
  return module;
}

Expected<std::unique_ptr<Module>> readBitcode(StringRef bytes, StringRef name, LLVMContext &context) {
  auto module = getOwningLazyBitcodeModule(MemoryBuffer::getMemBufferCopy(bytes, name), context);
  if (!module)
    return module;
  if (Error damaged = (*module)->materializeMetadata())
    return damaged;
  if (Error invalid = checkAnnotations((*module)->getNamedMetadata(ANNOTATIONS)))
    return invalid;
  if (Error damaged = (*module)->materializeAll())
    return damaged;
  return module;
}

} // namespace

// A verified module, or null.
extern "C" LLVMModuleRef koptReadLlvm(LLVMContextRef context, const char *source, size_t size, const char *name,
                                      Failure *failure) {
  // That upgrade runs the verifier, prints what it finds, and gives up. The end of this function does its work.
  static std::once_flag disabled;
  std::call_once(disabled, [] { cl::getRegisteredOptions()["disable-auto-upgrade-debug-info"]->addOccurrence(0, "", "true"); });

  StringRef bytes(source, size);
  auto module = isBitcode(bytes.bytes_begin(), bytes.bytes_end()) ? readBitcode(bytes, name, *unwrap(context))
                                                                  : readText(bytes, name, *unwrap(context), *failure);
  if (!module) {
    failure->message = LLVMCreateMessage(toString(module.takeError()).c_str());
    return nullptr;
  }
  if (getDebugMetadataVersionFromModule(**module) != DEBUG_METADATA_VERSION)
    StripDebugInfo(**module);
  std::string problems;
  raw_string_ostream stream(problems);
  bool hasBrokenDebugInfo = false;
  if (verifyModule(**module, &stream, &hasBrokenDebugInfo)) {
    failure->message = LLVMCreateMessage(problems.c_str());
    return nullptr;
  }
  if (hasBrokenDebugInfo)
    StripDebugInfo(**module);
  return wrap(module->release());
}
