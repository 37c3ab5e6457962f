/* The usual numbers, without a branch on their sign or length, which real data makes a coin toss.
 * The result is the nearest double, as it is from fast_float, which takes all others. C++ only. */
#ifndef RONDO_POINTS_NUMBER_AVX2_H
#define RONDO_POINTS_NUMBER_AVX2_H
#ifdef __x86_64__

#include "number.h"

#include <fast_float/fast_float.h>
#include <immintrin.h>

#define NUMBER_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))

static inline bool number_has_avx2() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

NUMBER_AVX2 static inline __m256i load_32(const void *bytes) {
    return _mm256_loadu_si256(static_cast<const __m256i *>(bytes));
}

enum byte_mask { WHOLE, LOW_HALF };

/** A mask for the first `count` bytes, up to 32. */
NUMBER_AVX2 static inline __m256i first_bytes(size_t count, byte_mask mask = WHOLE) {
    constexpr int64_t low = 0x0f0f0f0f0f0f0f0f;
    static const int64_t ramps[2][8] = {{-1, -1, -1, -1}, {low, low, low, low}};
    return load_32(reinterpret_cast<const char *>(ramps[mask]) + 32 - count);
}

/** The first 19 digits as a number, filled up with zeros on the right.
 * @param before_mark Where a decimal mark interrupts the `count` digits; past them for none. */
NUMBER_AVX2 static inline uint64_t gather_digits(const char *at, size_t before_mark, size_t count) {
    const __m256i text = _mm256_blendv_epi8(load_32(at + 1), load_32(at), first_bytes(before_mark));
    const __m256i digits = _mm256_and_si256(text, first_bytes(count, LOW_HALF));
    const __m256i pairs = _mm256_maddubs_epi16(
        digits, _mm256_setr_epi64x(0x010a010a010a010a, 0x010a010a010a010a, 0x0001010a, 0));
    const __m256i fours = _mm256_madd_epi16(
        pairs, _mm256_setr_epi16(100, 1, 100, 1, 100, 1, 100, 1, 10, 1, 0, 0, 0, 0, 0, 0));
    const __m128i low = _mm256_castsi256_si128(fours);
    const auto eights = static_cast<uint64_t>(_mm_cvtsi128_si64(
        _mm_madd_epi16(_mm_packus_epi32(low, low), _mm_set1_epi32(0x00010000 + 10000))));
    return (eights & UINT32_MAX) * 100000000000 + (eights >> 32) * 1000 +
           static_cast<uint32_t>(_mm256_extract_epi32(fours, 4));
}

/** Adds "e-05" to `scale`. Returns its end, or NULL unless it is one of one or two digits. */
static inline const char *add_exponent(const char *at, int *scale) {
    if (*at != 'e' && *at != 'E')
        return nullptr;
    const int negative = at[1] == '-';
    at += 1 + (negative | static_cast<int>(at[1] == '+'));
    const unsigned first = at[0] - '0', second = at[1] - '0';
    if (first > 9 || (second <= 9 && static_cast<unsigned>(at[2] - '0') <= 9))
        return nullptr;
    *scale += (1 - 2 * negative) * static_cast<int>(second <= 9 ? 10 * first + second : first);
    return at + (second <= 9 ? 2 : 1);
}

/** Up to eight characters without an exponent. A double holds the digits and the power of ten, so
 * one division rounds correctly. */
NUMBER_AVX2 static inline double short_number(const char *at, unsigned negative, unsigned point,
                                              unsigned length) {
    const uint64_t text = fast_float::read_u64(at) ^ (negative * ('-' ^ '0'));
    const uint64_t whole = _bzhi_u64(~0ULL, 8 * point);
    const unsigned count = length - (point < length);
    const uint64_t digits = ((text & whole) | (text >> 8 & ~whole)) << (64 - 8 * count);
    return fast_float::parse_eight_digits_unrolled(digits | 0x3030303030303030) /
           fast_float::binary_format<double>::exact_power_of_ten(count - point);
}

static inline uint64_t bits_of(double value) {
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

/** The bits of digits * 10^scale, for a scale that keeps it normal; 0 if it is too near a tie.
 *
 * With the first 64 bits of the power, as in Eisel and Lemire's method, the true product lies
 * between `top` - 1 and `top` + 2. Rounding is monotone, so if both round alike, so does it. */
NUMBER_AVX2 static inline uint64_t round_digits(uint64_t digits, int64_t scale) {
    using powers = fast_float::powers;
    const int64_t spare = __builtin_clzll(digits | 1);
    const uint64_t power = powers::power_of_five_128[2 * (scale - powers::smallest_power_of_five)];
    const auto top = static_cast<int64_t>(static_cast<__uint128_t>(digits << spare) * power >> 65);
    const uint64_t low = bits_of(static_cast<double>(top - 1));
    const uint64_t high = bits_of(static_cast<double>(static_cast<int64_t>(top + 2ULL)));
    const int64_t exponent = (217706 * scale >> 16) + 2 - spare; /* 217706 / 2^16 is log2(10) */
    return low == high ? low + (static_cast<uint64_t>(exponent) << 52) : 0;
}

/** A number whose extent is known, but not yet its value. */
struct long_number {
    const char *text;
    double *value;
    uint64_t digits;
    unsigned first, before_mark, count;
    int scale;
};

/** Long numbers go through three short loops, in which the CPU works on several at once. */
class avx2_parser {
  public:
    NUMBER_AVX2 avx2_parser(const char *text_end, char separator, char mark)
        : zeros(_mm256_set1_epi8('0')), nines(_mm256_set1_epi8(9)), marks(_mm256_set1_epi8(mark)),
          separators(_mm256_set1_epi8(separator)), line_ends(_mm256_set1_epi8('\r' + 1)),
          end(text_end), decimal_mark(mark) {
        /* Without this, GCC 12 builds them anew for each number. */
        asm("" : "+x"(zeros), "+x"(nines), "+x"(line_ends));
    }

    /** Like number_parse, but NULL for all that is unusual, and near the end of the text.
     * The value may come only with finish(). */
    NUMBER_AVX2 const char *parse(const char *at, double *value) {
        if (end - at < 64)
            return nullptr;
        const __m256i text = load_32(at), values = _mm256_sub_epi8(text, zeros);
        const unsigned negative = *at == '-';
        const unsigned others = ~(equal(values, _mm256_min_epu8(values, nines)) | negative);
        const unsigned mark = _blsi_u32(others) & equal(text, marks);
        const unsigned point = _tzcnt_u32(others), length = _tzcnt_u32(others ^ mark);
        if (point == negative || length == point + 1)
            return nullptr;
        /* The next number waits for `stop`, so that is found the shortest way. */
        const unsigned cell_size = _tzcnt_u32(_mm256_movemask_epi8(_mm256_or_si256(
            _mm256_cmpeq_epi8(text, separators), _mm256_cmpgt_epi8(line_ends, text))));
        const char *stop = at + cell_size;
        if (cell_size <= 8 && length == cell_size) {
            store(value, bits_of(short_number(at, negative, point, length)), negative);
            return stop;
        }
        const unsigned first = _tzcnt_u32(~(equal(text, zeros) | mark | negative));
        const unsigned is_fraction = first > point;
        const unsigned count = length - first + is_fraction - (mark != 0);
        int scale = static_cast<int>(point + is_fraction - first) - 19;
        if (cell_size > 30 || count > 19 ||
            (length != cell_size && add_exponent(at + length, &scale) != stop))
            return nullptr;
        *waiting++ = {at, value, 0, first, ((point - first) | -is_fraction) % 32, count, scale};
        if (waiting == queue + QUEUE_SIZE)
            finish();
        return stop;
    }

    NUMBER_AVX2 void finish() {
        for (long_number *next = queue; next < waiting; next++)
            next->digits = gather_digits(next->text + next->first, next->before_mark, next->count);
        for (const long_number *next = queue; next < waiting; next++) {
            const uint64_t bits = round_digits(next->digits, next->scale);
            if (bits || next->count == 0)
                store(next->value, bits, *next->text == '-');
            else
                number_parse(next->text, end, decimal_mark, next->value);
        }
        waiting = queue;
    }

  private:
    enum { QUEUE_SIZE = 32 };

    NUMBER_AVX2 static unsigned equal(__m256i a, __m256i b) {
        return _mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b));
    }

    static void store(double *value, uint64_t bits, uint64_t negative) {
        bits |= negative << 63;
        std::memcpy(value, &bits, sizeof bits);
    }

    __m256i zeros, nines, marks, separators, line_ends;
    long_number queue[QUEUE_SIZE], *waiting = queue;
    const char *end;
    char decimal_mark;
};

#endif
#endif
