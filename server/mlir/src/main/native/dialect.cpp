// The kiln dialect's syntax, which link.sh generates from KilnOps.td. The compiler checks and lowers the ops, in Java.
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/CAPI/IR.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"

#include "mlir/Dialect/Arith/IR/ArithOpsEnums.h.inc"

#include "dialect-decls.inc"
#include "enum-decls.inc"
#define GET_OP_CLASSES
#include "op-decls.inc"

using namespace mlir;

namespace {

// ["addf", "maxs"]
ParseResult parseReductions(OpAsmParser &parser, ArrayAttr &reductions) {
  SmallVector<int64_t> kinds;
  ParseResult parsed = parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&]() -> ParseResult {
    SMLoc place = parser.getCurrentLocation();
    std::string name;
    if (parser.parseKeywordOrString(&name))
      return failure();
    auto kind = arith::symbolizeAtomicRMWKind(name);
    if (!kind)
      return parser.emitError(place, "'") << name << "' is not a reduction, such as addi, addf, mins or maximumf";
    kinds.push_back(static_cast<int64_t>(*kind));
    return success();
  });
  reductions = parser.getBuilder().getI64ArrayAttr(kinds);
  return parsed;
}

void printReductions(OpAsmPrinter &printer, Operation *, ArrayAttr reductions) {
  printer << "[";
  llvm::interleaveComma(reductions.getAsRange<arith::AtomicRMWKindAttr>(), printer,
                        [&](auto kind) { printer.printString(arith::stringifyAtomicRMWKind(kind.getValue())); });
  printer << "]";
}

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final { return true; }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final { return true; }
};

} // namespace

#include "dialect-defs.inc"
#include "enum-defs.inc"
#define GET_OP_CLASSES
#include "op-defs.inc"

void kiln::KilnDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "op-defs.inc"
      >();
  addInterfaces<Inliner>();
}

extern "C" void kilnRegisterDialect(MlirDialectRegistry registry) { unwrap(registry)->insert<kiln::KilnDialect>(); }
