#include "report/stacks/step.h"

#include <dwarf.h>
#include <elf.h>
#include <string.h>

enum { EXPRESSION_DEPTH = 16, X86_64_FRAME_POINTER = 6 };

struct architecture {
    uint32_t machine;
    int register_count, stack_pointer, pc, link; /* DWARF's numbers; -1 if none */
    uint64_t address_mask;                       /* takes the signature off a return address */
    const uint8_t *perf_index;                   /* by DWARF number; NULL if they agree */
};

static const uint8_t x86_64_perf_index[] = {0,  3,  2,  1,  4,  5,  6,  7, 9,
                                            10, 11, 12, 13, 14, 15, 16, 8};

static const struct architecture architectures[] = {
    {EM_X86_64, 17, 7, 16, -1, UINT64_MAX, x86_64_perf_index},
    {EM_AARCH64, 33, 31, 32, 30, (UINT64_C(1) << 48) - 1, NULL}};

bool cursor_start(struct cursor *cursor, uint32_t machine, const struct raw_sample_record *sample) {
    const struct architecture *found = NULL;
    for (size_t i = 0; i < sizeof architectures / sizeof *architectures; i++)
        if (architectures[i].machine == machine)
            found = &architectures[i];
    if (!found)
        return false;
    *cursor = (struct cursor){.architecture = found,
                              .stack = (const char *)sample + sample->header.fixed_size,
                              .stack_size = sample->stack_size,
                              .known = (UINT64_C(1) << found->register_count) - 1};
    for (int i = 0; i < found->register_count; i++)
        cursor->registers[i] = sample->registers[found->perf_index ? found->perf_index[i] : i];
    if (sample->label.flags & SAMPLE_FEW_REGISTERS)
        cursor->known = UINT64_C(1) << found->stack_pointer | UINT64_C(1) << found->pc;
    cursor->stack_start = cursor->registers[found->stack_pointer];
    cursor->pc = cursor->registers[found->pc];
    return cursor->pc != 0;
}

static bool read_stack(const struct cursor *cursor, uint64_t address, uint64_t *value) {
    uint64_t offset = address - cursor->stack_start;
    if (cursor->stack_size < sizeof *value || offset > cursor->stack_size - sizeof *value)
        return false;
    memcpy(value, cursor->stack + offset, sizeof *value);
    return true;
}

static bool read_register(const struct cursor *cursor, uint64_t number, uint64_t offset,
                          uint64_t *value) {
    if (number >= SAMPLE_MAX_REGISTERS || !(cursor->known >> number & 1))
        return false;
    *value = cursor->registers[number] + offset;
    return true;
}

/* The operations that push a value and take none. */
static bool evaluate_operand(const struct cursor *cursor, const Dwarf_Op *op, uint64_t cfa,
                             uint64_t *value) {
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return read_register(cursor, op->atom - DW_OP_breg0, op->number, value);
    if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
        return read_register(cursor, op->number, op->atom == DW_OP_bregx ? op->number2 : 0, value);
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        *value = op->atom - DW_OP_lit0;
    else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        *value = op->number;
    else if (op->atom == DW_OP_call_frame_cfa)
        *value = cfa;
    else
        return false;
    return true;
}

/* Those that the PLT, signal frames and realigned stacks use. */
static bool combine(uint8_t atom, uint64_t *left, uint64_t right) {
    if (atom == DW_OP_plus || atom == DW_OP_minus)
        *left += atom == DW_OP_plus ? right : -right;
    else if (atom == DW_OP_mul)
        *left *= right;
    else if (atom == DW_OP_and)
        *left &= right;
    else if (atom == DW_OP_shl && right < 64)
        *left <<= right;
    else if (atom == DW_OP_ge)
        *left = (int64_t)*left >= (int64_t)right;
    else
        return false;
    return true;
}

static bool evaluate(const struct cursor *cursor, const Dwarf_Op *ops, size_t count, uint64_t cfa,
                     uint64_t *result) {
    uint64_t values[EXPRESSION_DEPTH] = {0};
    size_t top = 0; /* values[0] is never used */
    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        if (top + 1 < EXPRESSION_DEPTH && evaluate_operand(cursor, op, cfa, &values[top + 1]))
            top++;
        else if (op->atom == DW_OP_plus_uconst)
            values[top] += op->number;
        else if (top > 1 &&
                 (op->atom == DW_OP_drop || combine(op->atom, &values[top - 1], values[top])))
            top--;
        else if (op->atom != DW_OP_stack_value &&
                 (op->atom != DW_OP_deref || !read_stack(cursor, values[top], &values[top])))
            return false;
    }
    *result = values[top];
    return top > 0;
}

enum recovery { RECOVERED, UNCHANGED, UNDEFINED, UNREADABLE };

static enum recovery recover(const struct cursor *cursor, Dwarf_Frame *rules, int number,
                             uint64_t cfa, uint64_t *value) {
    Dwarf_Op room[3], *ops;
    size_t count;
    if (dwarf_frame_register(rules, number, room, &ops, &count) != 0)
        return UNREADABLE;
    if (!count)
        return ops ? UNDEFINED : UNCHANGED;
    if (!evaluate(cursor, ops, count, cfa, value))
        return UNREADABLE;
    if (ops[count - 1].atom == DW_OP_stack_value || ops[count - 1].atom == DW_OP_regx)
        return RECOVERED;
    /* In an epilogue the tables still name the slot that a register has been popped from. */
    if (!cursor->after_call && *value < cursor->registers[cursor->architecture->stack_pointer])
        return UNCHANGED;
    return read_stack(cursor, *value, value) ? RECOVERED : UNREADABLE;
}

enum step_result cursor_step(struct cursor *cursor, Dwarf_Frame *rules) {
    const struct architecture *architecture = cursor->architecture;
    bool is_signal_frame;
    int return_register = dwarf_frame_info(rules, NULL, NULL, &is_signal_frame);
    Dwarf_Op *ops;
    size_t count;
    uint64_t cfa, value;
    if (return_register < 0 || return_register >= architecture->register_count)
        return STEP_FAILED;
    if (recover(cursor, rules, return_register, 0, &value) == UNDEFINED)
        return STEP_OUTERMOST;
    if (dwarf_frame_cfa(rules, &ops, &count) != 0 || !evaluate(cursor, ops, count, 0, &cfa))
        return STEP_FAILED;

    struct cursor caller = *cursor;
    caller.registers[architecture->stack_pointer] = cfa;
    for (int number = 0; number < architecture->register_count; number++) {
        /* A register with no rule is one that the function leaves alone. */
        enum recovery recovery = recover(cursor, rules, number, cfa, &value);
        if (recovery == RECOVERED) {
            caller.registers[number] = value;
            caller.known |= UINT64_C(1) << number;
        } else if (recovery == UNREADABLE) {
            caller.known &= ~(UINT64_C(1) << number);
        }
    }
    if (!read_register(&caller, (uint64_t)return_register, 0, &caller.pc))
        return STEP_FAILED;
    caller.pc &= architecture->address_mask;
    caller.after_call = !is_signal_frame;

    /* Only the innermost frame can be empty. Wrong tables could otherwise lead in a circle. */
    uint64_t from = cursor->registers[architecture->stack_pointer];
    uint64_t to = caller.registers[architecture->stack_pointer];
    if (to < from || (to == from && cursor->after_call))
        return STEP_FAILED;
    *cursor = caller;
    return STEP_TO_CALLER;
}

enum step_result cursor_step_from_stub(struct cursor *cursor) {
    const struct architecture *architecture = cursor->architecture;
    uint64_t *stack_pointer = &cursor->registers[architecture->stack_pointer];
    if (cursor->after_call) /* a stub calls nothing */
        return STEP_FAILED;
    if (architecture->link >= 0)
        cursor->pc = cursor->registers[architecture->link];
    else if (read_stack(cursor, *stack_pointer, &cursor->pc))
        *stack_pointer += sizeof cursor->pc;
    else
        return STEP_FAILED;
    cursor->after_call = true;
    return STEP_TO_CALLER;
}

bool cursor_lacks_frame_pointer(const struct cursor *cursor) {
    return cursor->architecture->machine == EM_X86_64 &&
           !(cursor->known >> X86_64_FRAME_POINTER & 1);
}

bool cursor_assume_frame(struct cursor *cursor, size_t word) {
    uint64_t *stack_pointer = &cursor->registers[cursor->architecture->stack_pointer];
    const uint64_t frame = *stack_pointer + word * sizeof frame;
    *stack_pointer = frame + 2 * sizeof frame;
    cursor->known =
        UINT64_C(1) << cursor->architecture->stack_pointer | UINT64_C(1) << X86_64_FRAME_POINTER;
    cursor->after_call = true;
    return read_stack(cursor, frame, &cursor->registers[X86_64_FRAME_POINTER]) &&
           read_stack(cursor, frame + sizeof frame, &cursor->pc);
}
