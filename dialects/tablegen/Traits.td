// What build/ turns into Rust, beside each operation's name, operands and attributes.

#ifndef KOPT_TRAITS
#define KOPT_TRAITS

include "mlir/IR/OpBase.td"

// A trait that becomes a method of `Kind`.
class KindTrait<string methodName, string text> : GenInternalOpTrait<methodName> {
  string method = methodName;
  string summary = text;
}

def IsConvergent : KindTrait<"is_convergent", "Whether its result or effect depends on which other instances reach it">;
def JoinsActiveLanes : KindTrait<"joins_active_lanes",
                                 "Whether it works on the lanes that structured control flow brought to it">;
def TakesMemberMask : KindTrait<"takes_member_mask", "Whether it is a warp instruction, which names its members">;
def ReadsGangLayout : KindTrait<"reads_gang_layout", "Whether it tells how instances are grouped into gangs">;
def IsLaunchId : KindTrait<"is_launch_id", "Whether it is a position or a size along an axis of the launch">;
def CommutesFirstTwo : KindTrait<"is_commutative", "Whether its first two operands can be exchanged">;

// The name of its case of `Kind`, where the record's own would clash or read badly.
class Named<string name> : GenInternalOpTrait<"Named"> {
  string kind = name;
}

// It also has this view, with the operands and attributes that all such operations share.
class ViewedAs<string name> : GenInternalOpTrait<"ViewedAs"> {
  string view = name;
}

#endif
