// Keywords that both dialects use.

#ifndef KOPT_ENUMS
#define KOPT_ENUMS

include "mlir/IR/EnumAttr.td"

// `attribute` is the name that operations give it. In Rust a case is its word with a capital, or one of `spellings`.
class Keywords<string name, string attributeName, string noun, string text, list<string> words,
               list<list<string>> cases = []>
    : I32EnumAttr<name, noun # ": " # !interleave(words, ", "),
                  !foreach(i, !range(words), I32EnumAttrCase<"k_" # words[i], i, words[i]>)> {
  let cppNamespace = "::kopt";
  string attribute = attributeName;
  string meaning = text;
  list<list<string>> spellings = cases;
}

def Axis : Keywords<"Axis", "axis", "axis", "A dimension of a block or grid", ["x", "y", "z"]>;
def Space : Keywords<"Space", "space", "address space", "Where a pointer points",
                     ["generic", "global", "shared", "constant", "private"]>;
def Scope : Keywords<"Scope", "scope", "scope", "The instances that a barrier or fence concerns",
                     ["gang", "block", "grid", "system"]>;
def Combiner : Keywords<"Combiner", "combiner", "combiner", "How an atomic or a reduction combines two values",
                        ["add", "and", "or", "xor", "min", "max", "umin", "umax", "sub", "swap",
                         "mul", "minimum", "maximum"], [["umin", "UMin"], ["umax", "UMax"]]>;
def Sign : Keywords<"Sign", "sign", "sign", "How an operation reads its integers", ["signed", "unsigned"]>;
def ShuffleMode : Keywords<"ShuffleMode", "mode", "shuffle mode", "How a shuffle picks its source lane",
                           ["idx", "xor", "up", "down"], [["idx", "Index"]]>;
def Approximation : Keywords<"Approximation", "function", "approximation", "An approximate hardware instruction",
                             ["sin", "cos", "exp2", "log2", "tanh", "sqrt", "rsqrt", "div"]>;
def CachePolicy : Keywords<"CachePolicy", "cache", "cache policy", "How long an access asks the cache to keep its line",
                           ["streaming", "last_use", "evict_first", "evict_last", "no_allocate"],
                           [["last_use", "LastUse"], ["evict_first", "EvictFirst"], ["evict_last", "EvictLast"],
                            ["no_allocate", "NoAllocate"]]>;
def PairFunction : Keywords<"PairFunction", "function", "function on pairs", "What is done to each half of a pair",
                            ["neg", "abs", "add", "sub", "mul", "min", "max", "minimum", "maximum", "fma", "round",
                             "oeq", "une", "ogt", "oge", "select"]>;
def Factors : Keywords<"Factors", "factors", "type of factors", "How a matrix product reads its left and right factors",
                       ["f16", "bf16", "tf32", "s8", "u8", "s8u8", "u8s8"],
                       [["bf16", "BF16"], ["tf32", "TF32"], ["s8u8", "S8U8"], ["u8s8", "U8S8"]]>;
def Fragment : Keywords<"Fragment", "fragment", "fragment", "Which matrix of a product a lane holds part of",
                        ["left", "right", "sum"]>;

#endif
