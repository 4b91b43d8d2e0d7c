// The kiln dialect's enums. mlir-tblgen writes out every enum that a file includes, so these stand apart from the ops.

include "mlir/IR/EnumAttr.td"

def Kiln_JoinKind : I64EnumAttr<"JoinKind", "which rows a join gives", [
    I64EnumAttrCase<"inner", 0>, I64EnumAttrCase<"left", 1>, I64EnumAttrCase<"semi", 2>, I64EnumAttrCase<"anti", 3>]> {
  let cppNamespace = "::mlir::kiln";
}

def Kiln_Distribution : I64EnumAttr<"Distribution", "how random numbers are distributed", [
    I64EnumAttrCase<"uniform", 0>, I64EnumAttrCase<"normal", 1>]> {
  let cppNamespace = "::mlir::kiln";
}
