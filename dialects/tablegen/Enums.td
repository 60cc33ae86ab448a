// Keywords that both dialects use. src/keywords.rs mirrors the numbers.

#ifndef KOPT_ENUMS
#define KOPT_ENUMS

include "mlir/IR/EnumAttr.td"

class Keywords<string name, string summary, list<string> words>
    : I32EnumAttr<name, summary # ": " # !interleave(words, ", "),
                  !foreach(i, !range(words), I32EnumAttrCase<"k_" # words[i], i, words[i]>)> {
  let cppNamespace = "::kopt";
}

def Axis : Keywords<"Axis", "axis", ["x", "y", "z"]>;
def Space : Keywords<"Space", "address space", ["generic", "global", "shared", "constant", "private"]>;
def Scope : Keywords<"Scope", "scope", ["gang", "block", "grid", "system"]>;
def Combiner : Keywords<"Combiner", "combiner",
                        ["add", "and", "or", "xor", "min", "max", "umin", "umax", "sub", "swap",
                         "mul", "minimum", "maximum"]>;
def Sign : Keywords<"Sign", "sign", ["signed", "unsigned"]>;
def ShuffleMode : Keywords<"ShuffleMode", "shuffle mode", ["idx", "xor", "up", "down"]>;
def Approximation : Keywords<"Approximation", "approximation",
                             ["sin", "cos", "exp2", "log2", "tanh", "sqrt", "rsqrt", "div"]>;

#endif
