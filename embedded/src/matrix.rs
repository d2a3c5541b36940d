//! Matrices of f32, and their product.

use std::ops::Range;

/// One row after another. It has at least one column.
#[derive(Clone)]
pub struct Matrix {
    pub values: Vec<f32>,
    pub columns: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Matrix {
        Matrix { values: vec![0.0; rows * columns], columns }
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f32]> {
        self.values.chunks_exact(self.columns)
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.values.chunks_exact_mut(self.columns)
    }

    pub fn view(&self) -> View<'_> {
        View::of(&self.values, self.columns)
    }

    pub fn add(&mut self, other: &Matrix) {
        self.values.iter_mut().zip(&other.values).for_each(|(sum, value)| *sum += value);
    }

    /// Some of its columns, after all those of `before`.
    pub fn columns_after(&self, before: Option<&Matrix>, columns: Range<usize>) -> Matrix {
        let width = before.map_or(0, |it| it.columns) + columns.len();
        let mut values = Vec::with_capacity(self.rows().len() * width);
        let mut earlier = before.into_iter().flat_map(Matrix::rows);
        for row in self.rows() {
            values.extend_from_slice(earlier.next().unwrap_or_default());
            values.extend_from_slice(&row[columns.clone()]);
        }
        Matrix { values, columns: width }
    }

    pub fn pick_columns(&self, columns: &[usize]) -> Matrix {
        let values = self.rows().flat_map(|row| columns.iter().map(|&at| row[at])).collect();
        Matrix { values, columns: columns.len() }
    }

    pub fn column(&self, at: usize) -> Vec<f32> {
        self.rows().map(|row| row[at]).collect()
    }
}

/// A part of a matrix, or its transpose. Every place in `shape` is within `values`.
#[derive(Clone, Copy)]
pub struct View<'a> {
    values: &'a [f32],
    shape: (usize, usize),
    /// From one row to the next, and from one column to the next.
    steps: (usize, usize),
}

impl<'a> View<'a> {
    pub fn of(values: &'a [f32], columns: usize) -> View<'a> {
        View { values, shape: (values.len() / columns, columns), steps: (columns, 1) }
    }

    pub fn rows(self, rows: Range<usize>) -> View<'a> {
        assert!(rows.start < rows.end && rows.end <= self.shape.0);
        let values = &self.values[rows.start * self.steps.0..];
        View { values, shape: (rows.len(), self.shape.1), ..self }
    }

    pub fn transposed(self) -> View<'a> {
        View { shape: (self.shape.1, self.shape.0), steps: (self.steps.1, self.steps.0), ..self }
    }

    /// Writes the product into `out`, one row after another, on this thread.
    pub fn times(self, other: View, out: &mut [f32]) {
        let ((rows, inner), columns) = (self.shape, other.shape.1);
        assert!(inner == other.shape.0 && out.len() == rows * columns);
        let signed = usize::cast_signed;
        // SAFETY: each view lies within its slice, and `out` has the product's size.
        unsafe {
            gemm::gemm(
                rows,
                columns,
                inner,
                out.as_mut_ptr(),
                1,
                signed(columns),
                false,
                self.values.as_ptr(),
                signed(self.steps.1),
                signed(self.steps.0),
                other.values.as_ptr(),
                signed(other.steps.1),
                signed(other.steps.0),
                0.0,
                1.0,
                false,
                false,
                false,
                gemm::Parallelism::None,
            );
        }
    }
}

pub fn highest(scores: &[f32]) -> f32 {
    scores.iter().copied().fold(f32::NEG_INFINITY, f32::max)
}

pub fn softmax(scores: &mut [f32]) {
    let (top, mut sum) = (highest(scores), 0.0);
    for score in scores.iter_mut() {
        *score = (*score - top).exp();
        sum += *score;
    }
    scores.iter_mut().for_each(|score| *score /= sum);
}
