//! A short cut for the commonest kind of number, `-12.3456`, with no loop over its digits.
//!
//! A general parser mispredicts a branch wherever the count of digits varies, which is in nearly
//! every cell. Anything that this module is not sure of is left to that parser.

const MAX_DIGITS: usize = 19;

const TENS: [u64; MAX_DIGITS + 1] = {
    let (mut tens, mut k) = ([1; MAX_DIGITS + 1], 1);
    while k <= MAX_DIGITS {
        tens[k] = 10 * tens[k - 1];
        k += 1;
    }
    tens
};

/// For each power of ten, `(m, e)` such that its reciprocal lies in `[m, m + 1] / 2^e`, and the
/// top bit of `m` is set.
const RECIPROCALS: [(u64, u32); MAX_DIGITS + 1] = {
    let (mut reciprocals, mut k) = ([(0, 0); MAX_DIGITS + 1], 0);
    while k <= MAX_DIGITS {
        let exponent = 128 - (TENS[k] - 1).leading_zeros() - 1;
        reciprocals[k] = (((1 << exponent) / TENS[k] as u128) as u64, exponent);
        k += 1;
    }
    reciprocals
};

/// The value of the digits with which the first eight bytes start, and how many they are.
#[inline(always)]
fn digits(bytes: &[u8]) -> Option<(u64, usize)> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let word = u64::from_le_bytes(*bytes.first_chunk()?) ^ (EACH * u64::from(b'0'));
    let strays = (word | word.wrapping_add(EACH * 0x76)) & (EACH * 0x80);
    let count = strays.trailing_zeros() / 8;
    let word = word.unbounded_shl(64 - 8 * count);
    let pairs = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32, count as usize))
}

/// The correctly rounded value and the length of the `digits mark digits` that starts `bytes`.
#[inline(always)]
pub fn leading_decimal(bytes: &[u8], mark: u8) -> Option<(f64, usize)> {
    let bytes: &[u8; 40] = bytes.first_chunk()?;
    let negative = bytes[0] == b'-';
    let (whole, whole_digits) = digits(&bytes[usize::from(negative)..])?;
    let start = usize::from(negative) + whole_digits + 1;
    if whole_digits == 0 || bytes[start - 1] != mark {
        return None;
    }
    let (mut fraction, mut places) = digits(&bytes[start..])?;
    if places == 8 {
        let (second, count) = digits(&bytes[start + 8..])?;
        let (third, more) = digits(&bytes[start + 8 + count..])?;
        fraction = (fraction * TENS[count] + second).wrapping_mul(TENS[more]).wrapping_add(third);
        places += count + more;
    }
    let significant = places + if whole == 0 { 0 } else { whole_digits };
    if significant > MAX_DIGITS || bytes[start + places].eq_ignore_ascii_case(&b'e') {
        return None;
    }
    let size = divide(whole * TENS[places] + fraction, places)?;
    Some((f64::from_bits(size.to_bits() | u64::from(negative) << 63), start + places))
}

/// `mantissa / 10^places`, unless it lies too near the middle of two doubles to tell.
#[inline(always)]
fn divide(mantissa: u64, places: usize) -> Option<f64> {
    let (reciprocal, exponent) = RECIPROCALS[places];
    let shift = mantissa.leading_zeros();
    let product = u128::from(mantissa.checked_shl(shift)?) * u128::from(reciprocal);
    // The scaled quotient lies between `low` and `low + 2`, and rounding keeps order.
    let low = (product >> 65) as i64;
    let scale = f64::from_bits(u64::from(1023 + 65 - exponent - shift) << 52);
    (low as f64 == low.saturating_add(2) as f64).then_some(low as f64 * scale)
}
