// Runs clang's front end, to bitcode or to a precompiled header. It leaves out the parts of clang's own `main` that
// touch the process: signal handlers, timers, LLVM's options, output files and the back end.

#include "clang/Basic/TargetInfo.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Parse/Parser.h"
#include "clang/Sema/EnterExpressionEvaluationContext.h"
#include "clang/Serialization/ASTWriter.h"
#include "host.h"
#include "quiet.h"
#include "watch.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"

using namespace clang;
using namespace kopt;

namespace {

struct Replacement {
  Bytes path, contents;
};

struct Request {
  /// The arguments of `clang -cc1`.
  const char *const *words;
  size_t wordCount;
  /// Files whose contents come from memory. The first is the source.
  const Replacement *replacements;
  size_t replacementCount;
  /// With `-include-pch`, how many of the last `-D` and `-U` are not in that header already.
  size_t freshMacros;
  bool precompiles;
};

/// Reports the files that are read, and for a precompiled header the names that were searched for.
class Includes : public PPCallbacks {
public:
  Includes(const SourceManager &sources, const Host &host, bool givesNames)
      : sources(sources), host(host), givesNames(givesNames) {}

  void LexedFileChanged(FileID file, LexedFileChangeReason reason, SrcMgr::CharacteristicKind kind, FileID,
                        SourceLocation) override {
    if (reason != LexedFileChangeReason::EnterFile || file == sources.getMainFileID())
      return;
    if (OptionalFileEntryRef entry = sources.getFileEntryRefForID(file); entry && seen.insert(entry->getName()).second)
      host.give(SrcMgr::isSystem(kind) ? Part::SystemHeader : Part::UserHeader, entry->getName());
  }

  void InclusionDirective(SourceLocation, const Token &, StringRef name, bool, CharSourceRange, OptionalFileEntryRef,
                          StringRef, StringRef, const Module *, bool, SrcMgr::CharacteristicKind) override {
    sought(name);
  }

  void HasInclude(SourceLocation, StringRef name, bool, OptionalFileEntryRef, SrcMgr::CharacteristicKind) override {
    sought(name);
  }

private:
  void sought(StringRef name) {
    if (givesNames)
      host.give(Part::SoughtName, name);
  }

  const SourceManager &sources;
  const Host &host;
  bool givesNames;
  llvm::StringSet<> seen;
};

/// The identifiers that a macro of the same name would have changed. Those in a macro's definition count only once
/// it is expanded, and so its parameters never do.
class Mentions : public PPCallbacks {
public:
  void add(const Token &token) {
    if (const IdentifierInfo *identifier = token.getIdentifierInfo())
      all.emplace_back(identifier, token.getLocation());
  }

  void MacroExpands(const Token &name, const MacroDefinition &, SourceRange, const MacroArgs *) override { add(name); }

  void MacroDefined(const Token &name, const MacroDirective *) override {
    auto isName = [&](const auto &mention) { return mention.second == name.getLocation(); };
    if (auto found = std::find_if(all.rbegin(), all.rend(), isName); found != all.rend())
      all.erase(found.base(), all.end());
  }

  void give(const Host &host) const {
    llvm::DenseSet<const IdentifierInfo *> seen;
    for (auto [identifier, place] : all)
      if (seen.insert(identifier).second)
        host.give(Part::Identifier, identifier->getName());
  }

private:
  std::vector<std::pair<const IdentifierInfo *, SourceLocation>> all;
};

// CUDA defers some errors in a function until a kernel is known to reach it. A precompiled header does not keep
// those errors, but lists every function as one to search from, and reading them all takes longer than a small kernel.
// So the list is cut to the true roots and the functions that have such errors, and a reader marks the latter again.

bool isRoot(Sema &sema, Decl *declaration) {
  auto *function = dyn_cast<FunctionDecl>(declaration);
  return !function || sema.getEmissionStatus(function, /*Final=*/true) == Sema::FunctionEmissionStatus::Emitted;
}

class Precompiler : public PCHGenerator {
public:
  Precompiler(CompilerInstance &compiler, std::shared_ptr<PCHBuffer> buffer)
      : PCHGenerator(compiler.getPreprocessor(), compiler.getModuleCache(), "/<kopt>/output.pch", "", std::move(buffer),
                     compiler.getCodeGenOpts(), {}),
        compiler(compiler) {}

  void HandleTranslationUnit(ASTContext &context) override {
    Sema &sema = compiler.getSema();
    sema.DeclsToCheckForDeferredDiags.remove_if([&](Decl *declaration) { return !isRoot(sema, declaration); });
    std::vector<Decl *> faulty;
    for (auto &[function, errors] : sema.DeviceDeferredDiags)
      if (function && !errors.empty())
        faulty.push_back(const_cast<FunctionDecl *>(&*function));
    llvm::sort(faulty, [](Decl *first, Decl *second) { return first->getLocation() < second->getLocation(); });
    sema.DeclsToCheckForDeferredDiags.insert_range(faulty);
    // A reader would load each of these, to give a warning that system headers do not get.
    if (sema.getDiagnostics().getSuppressSystemWarnings())
      sema.UnusedFileScopedDecls.erase(sema.UnusedFileScopedDecls.begin(nullptr, /*LocalOnly=*/true),
                                       sema.UnusedFileScopedDecls.end());
    // And each of these, to find that another unit defines its table.
    llvm::erase_if(sema.VTableUses, [&](const Sema::VTableUse &use) {
      const CXXMethodDecl *key = context.getCurrentKeyFunction(use.first);
      return key && !key->hasBody();
    });
    PCHGenerator::HandleTranslationUnit(context);
  }

private:
  CompilerInstance &compiler;
};

/// The message does not matter, since a source that gets any is compiled again without the precompiled header.
void restoreDeferredErrors(Sema &sema) {
  llvm::SmallSetVector<Decl *, 4> listed;
  sema.getExternalSource()->ReadDeclsToCheckForDeferredDiags(listed);
  unsigned error = sema.getDiagnostics().getCustomDiagID(DiagnosticsEngine::Error, "not for the device");
  for (Decl *declaration : listed)
    if (isRoot(sema, declaration))
      sema.DeclsToCheckForDeferredDiags.insert(declaration);
    else
      sema.DeviceDeferredDiags[cast<FunctionDecl>(declaration)].emplace_back(declaration->getLocation(), sema.PDiag(error));
}

class Run : public ASTFrontendAction {
public:
  Run(const Request &request, const Host &host) : request(request), host(host) {}

  void perform() {
    if (!configure())
      return;
    createDiagnostics();
    compiler.setVerboseOutputStream(stream);
    if (compiler.createTarget() && BeginSourceFile(compiler, compiler.getFrontendOpts().Inputs[0])) {
      llvm::consumeError(Execute());
      giveOutput();
      EndSourceFile();
    }
    compiler.printDiagnosticStats();
  }

  /// Says where and why the budget stopped it.
  void explain() {
    if (compiler.hasSourceManager() && watch.place.isValid()) {
      const SourceManager &sources = compiler.getSourceManager();
      if (PresumedLoc place = sources.getPresumedLoc(sources.getExpansionLoc(watch.place)); place.isValid())
        stream << place.getFilename() << ':' << place.getLine() << ':' << place.getColumn() << ": ";
    }
    stream << "error: cannot compile this source: " << budget.cause << '\n';
  }

  /// Frees the bulk of the memory, without looking at any object.
  void abandon() {
    if (compiler.hasASTContext())
      compiler.getASTContext().getAllocator().Reset();
    if (compiler.hasPreprocessor())
      compiler.getPreprocessor().getPreprocessorAllocator().Reset();
  }

  Budget budget;
  std::string messages;

private:
  bool configure() {
    compiler.setVirtualFileSystem(makeFileSystem(host));
    DiagnosticOptions defaults;
    TextDiagnosticPrinter printer(stream, defaults);
    DiagnosticsEngine diagnostics(DiagnosticIDs::create(), defaults, &printer, /*ShouldOwnClient=*/false);
    if (!CompilerInvocation::CreateFromArgs(compiler.getInvocation(), {request.words, request.wordCount}, diagnostics))
      return false;

    FrontendOptions &frontend = compiler.getFrontendOpts();
    frontend.Inputs = {FrontendInputFile(request.replacements[0].path, frontend.Inputs[0].getKind())};
    frontend.DisableFree = compiler.getCodeGenOpts().DisableFree = false;
    compiler.getDependencyOutputOpts() = {};
    compiler.getLangOpts().PCHInstantiateTemplates = true;

    PreprocessorOptions &options = compiler.getPreprocessorOpts();
    for (const Replacement &file : ArrayRef(request.replacements, request.replacementCount))
      options.addRemappedFile(file.path, llvm::MemoryBuffer::getMemBufferCopy(file.contents, StringRef(file.path)).release());
    if (!options.ImplicitPCHInclude.empty()) {
      // The caller knows that it fits.
      options.DisablePCHOrModuleValidation = DisableValidationForModuleKind::PCH;
      options.UsePredefines = false;
      options.Includes.clear();
      options.Macros.erase(options.Macros.begin(), options.Macros.end() - request.freshMacros);
    }
    return true;
  }

  void createDiagnostics() {
    DiagnosticOptions &options = compiler.getDiagnosticOpts();
    // Only then is a source with any message compiled again, so that one too many does no harm.
    bool isRepeatable = !request.precompiles && !compiler.getPreprocessorOpts().ImplicitPCHInclude.empty();
    if (!isRepeatable || !QuietPrinter::standsFor(options.Warnings))
      return compiler.createDiagnostics(new TextDiagnosticPrinter(stream, options));
    options.Warnings.clear();
    compiler.createDiagnostics(quiet = new QuietPrinter(stream, options));
    QuietPrinter::ignoreFatalWarnings(compiler.getDiagnostics());
  }

  TranslationUnitKind getTranslationUnitKind() override { return request.precompiles ? TU_Prefix : TU_Complete; }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &, StringRef name) override {
    if (request.precompiles)
      return std::make_unique<Precompiler>(compiler, header);
    context.setDiscardValueNames(compiler.getCodeGenOpts().DiscardValueNames);
    std::unique_ptr<CodeGenerator> made = CreateLLVMCodeGen(compiler, name, context);
    generator = made.get();
    return made;
  }

  // The inherited one notes the stack's bottom, after which clang would start a thread for each 8 MB of it.
  void ExecuteAction() override {
    compiler.createSema(getTranslationUnitKind(), nullptr);
    Preprocessor &preprocessor = compiler.getPreprocessor();
    Sema &sema = compiler.getSema();
    preprocessor.addPPCallbacks(std::make_unique<Includes>(compiler.getSourceManager(), host, request.precompiles));
    if (request.precompiles)
      preprocessor.addPPCallbacks(std::unique_ptr<PPCallbacks>(mentions = new Mentions));
    if (quiet)
      preprocessor.addPPCallbacks(quiet->watchPragmas(compiler.getSourceManager()));
    watch.attach(sema);
    preprocessor.setPreprocessToken(true);
    preprocessor.setTokenWatcher([this, &preprocessor](const Token &token) {
      if (token.isAnnotation())
        return;
      watch.onToken(preprocessor, token);
      if (mentions && token.isNot(tok::raw_identifier))
        mentions->add(token);
    });
    if (sema.getExternalSource())
      restoreDeferredErrors(sema);
    parse(sema);
  }

  /// As `ParseAST`, whose parser a jump would leave alive in the preprocessor's tables.
  void parse(Sema &sema) {
    ASTConsumer &consumer = sema.getASTConsumer();
    parser = std::make_unique<Parser>(sema.getPreprocessor(), sema, /*SkipFunctionBodies=*/false);
    sema.getPreprocessor().EnterMainSourceFile();
    if (ExternalASTSource *precompiled = sema.getASTContext().getExternalSource())
      precompiled->StartTranslationUnit(&consumer);
    if (sema.getPreprocessor().getCurrentLexer()) {
      parser->Initialize();
      EnterExpressionEvaluationContext evaluated(sema, Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
      Parser::DeclGroupPtrTy group;
      Sema::ModuleImportState state;
      for (bool isEnd = parser->ParseFirstTopLevelDecl(group, state); !isEnd; isEnd = parser->ParseTopLevelDecl(group, state))
        if (group)
          consumer.HandleTopLevelDecl(group.get());
    }
    for (Decl *weak : sema.WeakTopLevelDecls())
      consumer.HandleTopLevelDecl(DeclGroupRef(weak));
    consumer.HandleTranslationUnit(sema.getASTContext());
    parser.reset();
  }

  void giveOutput() {
    if (mentions)
      mentions->give(host);
    if (compiler.getDiagnostics().hasErrorOccurred())
      return;
    if (request.precompiles && header->IsComplete) {
      host.give(Part::Output, {header->Data.data(), header->Data.size()});
    } else if (generator && generator->GetModule()) {
      SmallString<0> bitcode;
      llvm::raw_svector_ostream out(bitcode);
      llvm::WriteBitcodeToFile(*generator->GetModule(), out, compiler.getCodeGenOpts().EmitLLVMUseLists);
      host.give(Part::Output, bitcode);
    }
  }

  const Request &request;
  const Host &host;
  llvm::raw_string_ostream stream{messages};
  Watch watch{budget};
  llvm::LLVMContext context;
  std::shared_ptr<PCHBuffer> header = std::make_shared<PCHBuffer>();
  // The compiler owns these three.
  CodeGenerator *generator = nullptr;
  Mentions *mentions = nullptr;
  QuietPrinter *quiet = nullptr;
  // Last, since each refers to what is above it until it is destroyed.
  CompilerInstance compiler;
  std::unique_ptr<Parser> parser;
};

} // namespace

// Returns false if it met a limit.
extern "C" bool koptClangRun(const Request *request, const Host *host) {
  auto run = std::make_unique<Run>(*request, *host);
  bool hasReturned = run->budget.run([](void *run) { static_cast<Run *>(run)->perform(); }, run.get());
  if (!hasReturned)
    run->explain();
  host->give(Part::Messages, run->messages);
  if (run->budget.state == Budget::Torn)
    run.release()->abandon();
  return hasReturned;
}
