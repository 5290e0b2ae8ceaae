/* A QEMU plug-in that makes every clock of the emulated program count its instructions, one to a microsecond.
 * Each runtime's own profiler then reports instructions, and no runner has to know.
 *
 * tcc compiles it with no headers, so it declares the few calls that it needs. They are the same in every
 * version of QEMU's interface, whose number is given as INTERFACE. */
typedef unsigned long long u64;
typedef struct Block Block;
typedef struct Instruction Instruction;

void qemu_plugin_register_vcpu_tb_trans_cb(u64 id, void (*)(u64, Block*));
void qemu_plugin_register_vcpu_tb_exec_cb(Block*, void (*)(unsigned, void*), int flags, void* data);
void qemu_plugin_register_vcpu_syscall_cb(u64 id, void (*)(u64, unsigned, long, u64, u64));
void qemu_plugin_register_vcpu_syscall_ret_cb(u64 id, void (*)(u64, unsigned, long, long));
unsigned long qemu_plugin_tb_n_insns(const Block*);
Instruction* qemu_plugin_tb_get_insn(const Block*, unsigned long index);
u64 qemu_plugin_insn_vaddr(const Instruction*);
char* qemu_plugin_insn_haddr(const Instruction*);

int qemu_plugin_version = INTERFACE;

enum { threads = 256, perSecond = 1000000 };

/* A system call that writes two numbers: seconds, and a fraction of one. */
typedef struct {
    long number;
    int argument, isWide, fractionPerMicrosecond;
} Clock;

static const Clock clocks64[] = {{113, 2, 1, 1000}, {169, 1, 1, 1}, {0}};
static const Clock clocks32[] = {{263, 2, 0, 1000}, {403, 2, 1, 1000}, {78, 1, 0, 1}, {0}};

static const Clock* clocks;
static char* memory; /* where the program's address 0 is in QEMU's own memory */
static u64 executed[threads];
static struct {
    const Clock* clock;
    u64 address;
} asked[threads];

static void Executed(unsigned thread, void* count) {
    executed[thread % threads] += (u64)count;
}

static void Translated(u64 id, Block* block) {
    const Instruction* first = qemu_plugin_tb_get_insn(block, 0);
    if (qemu_plugin_insn_haddr(first)) {
        memory = qemu_plugin_insn_haddr(first) - qemu_plugin_insn_vaddr(first);
    }
    qemu_plugin_register_vcpu_tb_exec_cb(block, Executed, 0, (void*)qemu_plugin_tb_n_insns(block));
}

static void Called(u64 id, unsigned thread, long number, u64 first, u64 second) {
    const Clock* clock = clocks;
    while (clock->argument && clock->number != number) {
        ++clock;
    }
    const u64 address = clock->argument == 1 ? first : clock->argument == 2 ? second : 0;
    asked[thread % threads].clock = clock;
    asked[thread % threads].address = clocks == clocks32 ? (unsigned)address : address;
}

static void Returned(u64 id, unsigned thread, long number, long error) {
    const Clock* clock = asked[thread % threads].clock;
    if (error || !asked[thread % threads].address || clock->number != number) {
        return;
    }
    u64 total = 0;
    for (int each = 0; each < threads; ++each) {
        total += executed[each];
    }
    const u64 time[] = {total / perSecond, total % perSecond * clock->fractionPerMicrosecond};
    void* const answer = memory + asked[thread % threads].address;
    for (int part = 0; part < 2; ++part) {
        if (clock->isWide) {
            ((u64*)answer)[part] = time[part];
        } else {
            ((unsigned*)answer)[part] = time[part];
        }
    }
}

/* QEMU's description of itself starts with the name of the target: aarch64 or arm. */
int qemu_plugin_install(u64 id, const char* const* target) {
    clocks = (*target)[1] == 'r' ? clocks32 : clocks64;
    qemu_plugin_register_vcpu_tb_trans_cb(id, Translated);
    qemu_plugin_register_vcpu_syscall_cb(id, Called);
    qemu_plugin_register_vcpu_syscall_ret_cb(id, Returned);
    return 0;
}
