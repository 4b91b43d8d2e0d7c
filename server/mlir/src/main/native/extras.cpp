// The few questions that MLIR's C API cannot ask. Passes do not belong here.
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;

extern "C" {

// Keeps a diagnostic from printing the whole op, which may be the whole program.
void kilnContextShortenDiagnostics(MlirContext context) { unwrap(context)->printOpOnDiagnostic(false); }

// Parses text or bytecode into a module, and leaves verifying it to the caller.
MlirOperation kilnModuleParse(MlirContext context, MlirStringRef source, MlirStringRef name) {
  ParserConfig config(unwrap(context), /*verifyAfterParse=*/false);
  return wrap(parseSourceString<ModuleOp>(unwrap(source), config, unwrap(name)).release().getOperation());
}

// Sets a native property. mlirOperationCreate would make it a discardable attribute, which has no effect.
bool kilnOperationSetProperty(MlirOperation handle, MlirIdentifier name, MlirAttribute value) {
  Operation *op = unwrap(handle);
  NamedAttrList properties(dyn_cast_or_null<DictionaryAttr>(op->getPropertiesAsAttribute()));
  properties.set(unwrap(name), unwrap(value));
  return succeeded(op->setPropertiesFromAttribute(properties.getDictionary(op->getContext()),
                                                  [&] { return op->emitOpError(); }));
}

// Whether the op touches no memory, and may run where it would not have.
bool kilnOperationIsPure(MlirOperation op) { return isPure(unwrap(op)); }

// What the op itself, apart from its regions, may do to the value, or to any memory if the value is
// null. Bit 0 is reading, 1 writing, and 2 allocating or freeing.
int kilnOperationGetEffects(MlirOperation op, MlirValue value) {
  auto declared = dyn_cast<MemoryEffectOpInterface>(unwrap(op));
  if (!declared)
    return unwrap(op)->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ? 0 : 3;
  SmallVector<MemoryEffects::EffectInstance> effects;
  declared.getEffects(effects);
  int bits = 0;
  for (const MemoryEffects::EffectInstance &effect : effects) {
    if (value.ptr && effect.getValue() && effect.getValue() != unwrap(value))
      continue;
    bits |= isa<MemoryEffects::Read>(effect.getEffect()) ? 1 : isa<MemoryEffects::Write>(effect.getEffect()) ? 2 : 4;
  }
  return bits;
}
}
