// LLVMTargetMachineEmitToMemoryBuffer in three steps. Scheduling a back end's passes and freeing them
// is a third of its time on a small kernel, and so can be done while no request waits.
#include "llvm-c/TargetMachine.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

struct KilnEmitter {
  SmallString<0> code;
  raw_svector_ostream stream{code};
  legacy::PassManager passes;
};

extern "C" {

// The machine must outlive the emitter.
KilnEmitter *kilnEmitterCreate(LLVMTargetMachineRef machine, bool text) {
  auto *emitter = new KilnEmitter;
  auto *target = reinterpret_cast<TargetMachine *>(machine);
  // Where LLVM finds that host code has undefined behaviour, it must crash, and not run on into the next function.
  if (!text)
    target->Options.TrapUnreachable = true;
  target->addPassesToEmitFile(emitter->passes, emitter->stream, nullptr,
                              text ? CodeGenFileType::AssemblyFile : CodeGenFileType::ObjectFile);
  return emitter;
}

// Once for each emitter: the PTX printer keeps pointers into the module.
const char *kilnEmitterRun(KilnEmitter *emitter, LLVMModuleRef module, size_t *length) {
  emitter->passes.run(*unwrap(module));
  *length = emitter->code.size();
  return emitter->code.data();
}

void kilnEmitterDestroy(KilnEmitter *emitter) { delete emitter; }
}
