// Asks clang's driver how it would run the compiler proper. It runs nothing.

#include "clang/Driver/Driver.h"
#include "clang/Basic/DiagnosticOptions.h"
#include "clang/Driver/Compilation.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "host.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/TargetParser/Host.h"

using namespace clang;
using namespace kopt;

// `arguments` start with the program's path. Gives no words if they are refused.
extern "C" void koptClangPlan(const char *const *arguments, size_t count, const Host *host) {
  ArrayRef words(arguments, count);
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  std::unique_ptr<DiagnosticOptions> options = CreateAndPopulateDiagOpts(words);
  TextDiagnosticPrinter printer(stream, *options);
  printer.setPrefix("clang");
  DiagnosticsEngine diagnostics(DiagnosticIDs::create(), *options, &printer, /*ShouldOwnClient=*/false);
  auto files = makeFileSystem(*host);
  ProcessWarningOptions(diagnostics, *options, *files, /*ReportDiags=*/false);

  driver::Driver driver(words[0], llvm::sys::getDefaultTargetTriple(), diagnostics, "clang", files);
  std::unique_ptr<driver::Compilation> compilation(driver.BuildCompilation(words));
  if (compilation && !diagnostics.hasErrorOccurred()) {
    const driver::JobList &jobs = compilation->getJobs();
    if (jobs.size() == 1 && StringRef(jobs.begin()->getArguments()[0]) == "-cc1")
      for (const char *word : llvm::drop_begin(jobs.begin()->getArguments()))
        host->give(Part::Word, word);
    else
      stream << "clang: error: these arguments do not ask for one compilation\n";
  }
  host->give(Part::Messages, messages);
}
