//! The matrix jobs on the host. As in Phoenix, a task is a row of the result.

use super::in_parallel;
use crate::mars::matrix::Matrix;

pub(super) fn product(left: &Matrix, right: &Matrix) -> Matrix {
    let computed = in_parallel(left.rows, |rows: &mut Vec<(usize, Vec<f32>)>, index| {
        let mut sums = vec![0.0; right.columns];
        for (factor, row) in left.entries[index * left.columns..].iter().zip(right.each_row()) {
            sums.iter_mut().zip(row).for_each(|(sum, entry)| *sum += factor * entry);
        }
        rows.push((index, sums));
    });
    let mut product = Matrix::zeros(left.rows, right.columns);
    for (index, row) in computed.into_iter().flatten() {
        product.entries[index * right.columns..][..right.columns].copy_from_slice(&row);
    }
    product
}

pub(super) fn similarity(documents: &Matrix) -> Matrix {
    let units = documents.with_unit_rows();
    product(&units, &units.transposed())
}
