// A quick form of `-Wno-everything -W#warnings -W#pragma-messages`.
//
// That flag maps each of 1,400 warnings, and a precompiled header copies the map for each of its pragmas, which together
// take a fifth of clang's time for a small kernel. Here the warnings stay on, and are dropped as they come.

#pragma once

#include "clang/Basic/DiagnosticLex.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Lex/PPCallbacks.h"

namespace kopt {

/// It lets through all that those flags would, and after a user's pragma more.
class QuietPrinter : public clang::TextDiagnosticPrinter {
public:
  using TextDiagnosticPrinter::TextDiagnosticPrinter;

  static bool standsFor(const std::vector<std::string> &flags) {
    return flags == std::vector<std::string>{"no-everything", "#warnings", "#pragma-messages"};
  }

  /// Those that are errors by default would stop the compilation, so they must be mapped.
  static void ignoreFatalWarnings(clang::DiagnosticsEngine &engine) {
    static const std::vector<clang::diag::kind> fatal = [ids = engine.getDiagnosticIDs()] {
      std::vector<clang::diag::kind> all;
      clang::DiagnosticIDs::getAllDiagnostics(clang::diag::Flavor::WarningOrError, all);
      llvm::erase_if(all, [&](unsigned id) { return !ids->isWarningOrExtension(id) || !ids->isDefaultMappingAsError(id); });
      return all;
    }();
    for (clang::diag::kind id : fatal)
      engine.setSeverity(id, clang::diag::Severity::Ignored, {});
  }

  std::unique_ptr<clang::PPCallbacks> watchPragmas(const clang::SourceManager &sources) {
    return std::make_unique<Pragmas>(*this, sources);
  }

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic &diagnostic) override {
    bool isAskedFor = diagnostic.getID() == clang::diag::pp_hash_warning ||
                      diagnostic.getID() == clang::diag::warn_pragma_message || hasUsersPragma;
    if (level != clang::DiagnosticsEngine::Note)
      isDropping = level == clang::DiagnosticsEngine::Warning && !isAskedFor;
    if (!isDropping)
      TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
  }

private:
  struct Pragmas : clang::PPCallbacks {
    Pragmas(QuietPrinter &printer, const clang::SourceManager &sources) : printer(printer), sources(sources) {}

    void PragmaDiagnostic(clang::SourceLocation place, llvm::StringRef, clang::diag::Severity severity,
                          llvm::StringRef) override {
      printer.hasUsersPragma |= severity != clang::diag::Severity::Ignored && !sources.isInSystemHeader(place);
    }

    QuietPrinter &printer;
    const clang::SourceManager &sources;
  };

  bool hasUsersPragma = false, isDropping = false;
};

} // namespace kopt
