//! Small dense linear algebra on row-major slices, with no set-up cost and no allocation in the
//! routines that inner loops call.

#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Separate partial sums let the compiler use vector registers.
    let ((a8, a_rest), (b8, b_rest)) = (a.as_chunks::<8>(), b[..a.len()].as_chunks::<8>());
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    if a8.is_empty() {
        return rest;
    }
    let mut sums = [0.0; 8];
    for (a, b) in a8.iter().zip(b8) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + rest
}

/// The Euclidean norm, even where the squares would overflow or vanish.
#[inline]
pub fn norm(a: &[f64]) -> f64 {
    let squares = dot(a, a);
    if (1e-280..f64::INFINITY).contains(&squares) || squares.is_nan() {
        return squares.sqrt();
    }
    let largest = a.iter().fold(0.0, |largest: f64, a| largest.max(a.abs()));
    if largest == 0.0 || largest.is_infinite() {
        return largest;
    }
    largest * a.iter().map(|a| (a / largest).powi(2)).sum::<f64>().sqrt()
}

/// `y += factor * x`.
pub fn add_scaled(y: &mut [f64], factor: f64, x: &[f64]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y += factor * x);
}

/// Overwrites the upper triangle of the symmetric `a` with `R`, where `RᵀR = a`.
/// Returns false if `a` is not positive definite.
pub fn cholesky(a: &mut [f64], n: usize) -> bool {
    for i in 0..n {
        let (done, rest) = a.split_at_mut((i + 1) * n);
        let row = &mut done[i * n..];
        if !(row[i] > 0.0) {
            return false;
        }
        let inverse = 1.0 / row[i].sqrt();
        row[i..].iter_mut().for_each(|entry| *entry *= inverse);
        for (below, j) in rest.chunks_exact_mut(n).zip(i + 1..n) {
            add_scaled(&mut below[j..], -row[j], &row[j..]);
        }
    }
    true
}

/// Solves `R x = b` in place, for the leading block of a triangle with rows `stride` long.
pub fn solve_upper(r: &[f64], stride: usize, x: &mut [f64]) {
    for i in (0..x.len()).rev() {
        let row = &r[i * stride..];
        x[i] = (x[i] - dot(&x[i + 1..], &row[i + 1..])) / row[i];
    }
}

/// Solves `Rᵀ x = b` in place.
pub fn solve_upper_transposed(r: &[f64], stride: usize, x: &mut [f64]) {
    for i in 0..x.len() {
        let row = &r[i * stride..];
        let solved = x[i] / row[i];
        x[i] = solved;
        add_scaled(&mut x[i + 1..], -solved, &row[i + 1..]);
    }
}

/// Values from highest to lowest, each with its unit vector.
pub type Spectrum = Vec<(f64, Vec<f64>)>;

/// The singular values and right singular vectors of the matrix with these columns.
///
/// One-sided Jacobi rotations find small singular values to high relative accuracy
/// (Demmel and Veselić, 1992), which a decision about rank needs.
pub fn singular_spectrum(mut columns: Vec<Vec<f64>>) -> Spectrum {
    const MOST_SWEEPS: usize = 60;
    let n = columns.len();
    let unit = |i: usize| (0..n).map(|j| f64::from(i == j)).collect();
    let mut vectors: Vec<Vec<f64>> = (0..n).map(unit).collect();
    for _ in 0..MOST_SWEEPS {
        let mut rotated = false;
        for (i, j) in (0..n).flat_map(|j| (0..j).map(move |i| (i, j))) {
            let (a, b) = (&columns[i], &columns[j]);
            let (aa, bb, ab) = (dot(a, a), dot(b, b), dot(a, b));
            if !(ab.abs() > 2.0 * f64::EPSILON * aa.sqrt() * bb.sqrt()) || aa.min(bb) < 1e-290 {
                continue;
            }
            let ratio = (bb - aa) / (2.0 * ab);
            let tangent = ratio.signum() / (ratio.abs() + ratio.hypot(1.0));
            let cosine = 1.0 / tangent.hypot(1.0);
            for matrix in [&mut columns, &mut vectors] {
                let (left, right) = matrix.split_at_mut(j);
                for (a, b) in left[i].iter_mut().zip(&mut right[0]) {
                    (*a, *b) = (cosine * (*a - tangent * *b), cosine * (*b + tangent * *a));
                }
            }
            rotated = true;
        }
        if !rotated {
            break;
        }
    }
    let mut spectrum: Spectrum = columns.iter().map(|column| norm(column)).zip(vectors).collect();
    spectrum.sort_by(|a, b| b.0.total_cmp(&a.0));
    spectrum
}

/// The eigenvalues and eigenvectors of the full symmetric matrix `a`.
pub fn eigen_spectrum(a: &[f64], n: usize) -> Spectrum {
    // The shift makes every eigenvalue positive, and so equal to a singular value.
    let shift = 2.0 * norm(a);
    let mut columns: Vec<Vec<f64>> = a.chunks_exact(n.max(1)).map(<[f64]>::to_vec).collect();
    columns.iter_mut().enumerate().for_each(|(i, column)| column[i] += shift);
    singular_spectrum(columns).into_iter().map(|(value, vector)| (value - shift, vector)).collect()
}
