// Limits on what the preprocessor and Sema do, and where in the source they have got to.

#pragma once

#include "budget.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/TemplateInstCallback.h"

namespace kopt {

/// Bounds the depth of an expression from its tokens. clang parses `a + b + …` in a loop, and then recurses over it.
class DepthGauge {
public:
  /// The most that the expression around this token can nest, so far.
  uint32_t add(clang::tok::TokenKind kind) {
    using namespace clang::tok;
    bool followsBracket = previous == r_paren || previous == r_square;
    // No expression goes on with a word after a brace.
    if (previous == r_brace && !getPunctuatorSpelling(kind))
      levels.back() = {};
    previous = kind;
    switch (kind) {
    case l_paren:
    case l_square:
    case l_brace:
      levels.back().operators += followsBracket && kind != l_brace;
      levels.emplace_back();
      return 0;
    case r_paren:
    case r_square:
    case r_brace: {
      // Commas in braces part the items of a list.
      uint32_t depth = kind == r_brace ? levels.back().item() : levels.back().whole();
      if (levels.size() > 1)
        levels.pop_back();
      levels.back().inner = std::max(levels.back().inner, depth);
      return depth;
    }
    case semi:
      return std::exchange(levels.back(), {}).whole();
    case comma:
      levels.back() = {0, 0, levels.back().item(), levels.back().commas + 1};
      return 0;
    default:
      levels.back().operators += kind != colon && getPunctuatorSpelling(kind);
      return levels.back().item();
    }
  }

private:
  /// What one pair of brackets holds since its last semicolon.
  struct Level {
    uint32_t operators = 0, inner = 0, earlierItems = 0, commas = 0;

    uint32_t item() const { return std::max(operators + inner, earlierItems); }
    uint32_t whole() const { return item() + commas; }
  };

  std::vector<Level> levels{1};
  clang::tok::TokenKind previous = clang::tok::unknown;
};

class Watch {
public:
  explicit Watch(Budget &budget) : budget(budget) {}

  void attach(clang::Sema &sema) {
    sema.getPreprocessor().addPPCallbacks(std::make_unique<Directives>(*this));
    sema.TemplateInstCallbacks.push_back(std::make_unique<Templates>(*this));
  }

  /// Call this for every token, those of directives and of macros' arguments too.
  void onToken(const clang::Preprocessor &preprocessor, const clang::Token &token) {
    count(token);
    if (pragma != Pragma::None)
      onPragmaToken(token);
    // Only the tokens that reach the parser are in this count.
    if (std::exchange(parsedTokens, preprocessor.getTokenCount()) == preprocessor.getTokenCount())
      return;
    if (gauge.add(token.getKind()) > MAX_DEPTH)
      budget.stop("an expression is more than 32,768 operators deep", Budget::Whole);
    if (budget.stackBytes() > MAX_PARSER_STACK_BYTES)
      budget.stop("it nests so deeply that the parser needs more than 16 MB of stack", Budget::Whole);
  }

  /// The last token, or what began the instantiation in hand.
  clang::SourceLocation place;

private:
  static constexpr uint64_t MAX_TOKENS = 1 << 25, MAX_MACRO_TOKENS = 1 << 21, MAX_INCLUDES = 1 << 16;
  static constexpr uint64_t MAX_INSTANCES = 1 << 17, MAX_PACK = 1 << 18, MAX_DEPTH = 1 << 15;

  /// Twice what the clang command has. Finding a name takes time in proportion to the nesting.
  static constexpr uintptr_t MAX_PARSER_STACK_BYTES = 16 << 20;

  /// Pasting can double a token's length, so a long one counts as several.
  static constexpr unsigned TOKEN_BYTES = 16;

  struct Directives : clang::PPCallbacks {
    explicit Directives(Watch &watch) : watch(watch) {}
    void PragmaDirective(clang::SourceLocation, clang::PragmaIntroducerKind) override { watch.pragma = Pragma::Begun; }

    void MacroExpands(const clang::Token &name, const clang::MacroDefinition &, clang::SourceRange,
                      const clang::MacroArgs *) override {
      if (name.getLocation().isFileID())
        watch.macroTokens = 0;
      watch.count(name);
    }

    void FileChanged(clang::SourceLocation, FileChangeReason reason, clang::SrcMgr::CharacteristicKind,
                     clang::FileID) override {
      if (reason == EnterFile && ++watch.includes > MAX_INCLUDES)
        watch.budget.stop("it includes files more than 65,536 times", Budget::Whole);
    }
    Watch &watch;
  };

  struct Templates : clang::TemplateInstantiationCallback {
    using Step = clang::Sema::CodeSynthesisContext;

    explicit Templates(Watch &watch) : watch(watch) {}
    void initialize(const clang::Sema &) override {}
    void finalize(const clang::Sema &) override {}
    void atTemplateEnd(const clang::Sema &, const Step &) override {}

    void atTemplateBegin(const clang::Sema &sema, const Step &step) override {
      if (step.Kind != Step::TemplateInstantiation)
        return;
      watch.place = (sema.CodeSynthesisContexts.empty() ? step : sema.CodeSynthesisContexts[0]).PointOfInstantiation;
      if (step.Entity && ++watch.instances[step.Entity->getLocation()] > MAX_INSTANCES)
        watch.budget.stop("it instantiates one template more than 131,072 times", Budget::Whole);
      if (auto *instance = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(step.Entity))
        for (const clang::TemplateArgument &argument : instance->getTemplateArgs().asArray())
          if (argument.getKind() == clang::TemplateArgument::Pack && argument.pack_size() > MAX_PACK)
            watch.budget.stop("a template has more than 262,144 arguments", Budget::Whole);
    }
    Watch &watch;
  };

  void count(const clang::Token &token) {
    place = token.getLocation();
    uint64_t weight = 1 + token.getLength() / TOKEN_BYTES;
    if ((tokens += weight) > MAX_TOKENS)
      budget.stop("it has more than 33,554,432 tokens, with its macros and includes expanded", Budget::Whole);
    if (place.isMacroID() && (macroTokens += weight) > MAX_MACRO_TOKENS)
      budget.stop("this macro takes more than 2,097,152 tokens to expand", Budget::Whole);
  }

  /// These print, crash on purpose, or start threads and write files.
  void onPragmaToken(const clang::Token &token) {
    llvm::StringRef word = token.is(clang::tok::identifier) ? token.getIdentifierInfo()->getName() : "";
    if (pragma == Pragma::OfClang && (word == "__debug" || word == "module"))
      budget.stop("'#pragma clang __debug' and '#pragma clang module' are not supported", Budget::Whole);
    pragma = pragma == Pragma::Begun && word == "clang" ? Pragma::OfClang : Pragma::None;
  }

  enum class Pragma { None, Begun, OfClang } pragma = Pragma::None;
  Budget &budget;
  DepthGauge gauge;
  unsigned parsedTokens = 0;
  uint64_t tokens = 0, macroTokens = 0, includes = 0;
  /// By the template's place. A large library makes more instances in all than a runaway recursion needs of one.
  llvm::DenseMap<clang::SourceLocation, uint32_t> instances;
};

} // namespace kopt
