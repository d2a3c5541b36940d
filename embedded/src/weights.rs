//! A model's weights, used where they lie in their files.
//!
//! They become f32 a block at a time, in the processor's cache, just before they are multiplied.
//! That takes less time than loading them would, and no memory but the files' pages.

use crate::matrix::{Matrix, View};
use half::f16;
use half::slice::HalfFloatSliceExt;
use memmap2::Mmap;
use rayon::prelude::*;
use safetensors::tensor::{Dtype, Metadata, SafeTensors};
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

/// Up to this many, `gemm` reads the other factor in place, and does not copy it for each block.
const BLOCK_ROWS: usize = 48;

pub struct Weights(Vec<Shard>);

struct Shard {
    bytes: Arc<Mmap>,
    data_start: usize,
    index: Metadata,
}

impl Weights {
    pub fn open(files: &[PathBuf]) -> Result<Weights, String> {
        let shard = |file: &PathBuf| -> Result<Shard, Box<dyn std::error::Error>> {
            // SAFETY: the file is only read. The hub's cache never changes a finished file,
            // and the manual forbids overwriting one in a folder during a run.
            let bytes = Arc::new(unsafe { Mmap::map(&File::open(file)?)? });
            let (header, index) = SafeTensors::read_metadata(&bytes)?;
            Ok(Shard { bytes, data_start: size_of::<u64>() + header, index })
        };
        let shards = files.iter().map(shard).collect::<Result<_, _>>();
        shards.map(Weights).map_err(|cause| cause.to_string())
    }

    pub fn matrix(&self, name: &str, rows: usize, columns: usize) -> Result<Stored, String> {
        self.find(&format!("{name}.weight"), &[rows, columns], rows, columns)
    }

    pub fn vector(&self, name: &str, length: usize) -> Result<Vec<f32>, String> {
        Ok(self.find(&format!("{name}.weight"), &[length], 1, length)?.row(0))
    }

    pub fn bias(&self, name: &str, length: usize) -> Result<Vec<f32>, String> {
        Ok(self.find(&format!("{name}.bias"), &[length], 1, length)?.row(0))
    }

    fn find(
        &self,
        name: &str,
        shape: &[usize],
        rows: usize,
        columns: usize,
    ) -> Result<Stored, String> {
        let found = self.0.iter().find_map(|shard| Some((shard, shard.index.info(name)?)));
        let (shard, tensor) = found.ok_or_else(|| format!("{name} is missing"))?;
        if tensor.shape != shape {
            return Err(format!("{name} is {:?}, and config.json says {shape:?}", tensor.shape));
        }
        let widen = match tensor.dtype {
            Dtype::BF16 => widen_bf16,
            Dtype::F16 => widen_f16,
            Dtype::F32 => copy_f32,
            other => return Err(format!("{name} is of {other:?}, and not of BF16, F16 or F32")),
        };
        Ok(Stored {
            bytes: shard.bytes.clone(),
            start: shard.data_start + tensor.data_offsets.0,
            row_bytes: columns * tensor.dtype.bitsize() / 8,
            widen,
            rows,
            columns,
        })
    }
}

/// One matrix of a file.
#[derive(Clone)]
pub struct Stored {
    bytes: Arc<Mmap>,
    start: usize,
    row_bytes: usize,
    widen: fn(&[u8], &mut [f32]),
    rows: usize,
    columns: usize,
}

impl Stored {
    pub fn row(&self, at: usize) -> Vec<f32> {
        let mut row = vec![0.0; self.columns];
        self.read(at, &mut row);
        row
    }

    pub fn times(&self, input: &Matrix) -> Matrix {
        let mut output = Matrix::zeros(self.rows, input.columns);
        let blocks = output.values.par_chunks_mut(BLOCK_ROWS * input.columns).enumerate();
        blocks.for_each_init(Vec::new, |block, (number, out)| {
            block.resize(out.len() / input.columns * self.columns, 0.0);
            self.read(number * BLOCK_ROWS, block);
            View::of(block, self.columns).times(input.view(), out);
        });
        output
    }

    /// Fills `out` with whole rows, from `first` on.
    fn read(&self, first: usize, out: &mut [f32]) {
        let bytes = &self.bytes[self.start + first * self.row_bytes..];
        (self.widen)(&bytes[..out.len() / self.columns * self.row_bytes], out);
    }
}

/// A bf16 is the upper half of an f32.
fn widen_bf16(bytes: &[u8], out: &mut [f32]) {
    for (value, &pair) in out.iter_mut().zip(bytes.as_chunks().0) {
        *value = f32::from_bits(u32::from(u16::from_le_bytes(pair)) << 16);
    }
}

fn widen_f16(bytes: &[u8], out: &mut [f32]) {
    let halves = bytes.as_chunks().0.iter().copied().map(f16::from_le_bytes);
    halves.collect::<Vec<_>>().convert_to_f32_slice(out);
}

fn copy_f32(bytes: &[u8], out: &mut [f32]) {
    for (value, &four) in out.iter_mut().zip(bytes.as_chunks().0) {
        *value = f32::from_le_bytes(four);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use safetensors::tensor::TensorView;

    /// Two blocks and a part of one.
    const ROWS: usize = 2 * BLOCK_ROWS + 5;
    const INNER: usize = 7;

    /// Small whole numbers, which every type and every order of sums keeps exact.
    fn numbers(count: usize) -> Vec<f32> {
        let mut random = fastrand::Rng::with_seed(count as u64);
        (0..count).map(|_| random.i8(-9..=9).into()).collect()
    }

    fn stored(dtype: Dtype, shape: (usize, usize)) -> Result<Stored, String> {
        let encode = |value: f32| match dtype {
            Dtype::BF16 => half::bf16::from_f32(value).to_le_bytes().to_vec(),
            Dtype::F16 => f16::from_f32(value).to_le_bytes().to_vec(),
            _ => value.to_le_bytes().to_vec(),
        };
        let bytes: Vec<u8> = numbers(ROWS * INNER).into_iter().flat_map(encode).collect();
        let tensor = TensorView::new(dtype, vec![ROWS, INNER], &bytes).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, safetensors::serialize([("w.weight", tensor)], None).unwrap())
            .unwrap();
        Weights::open(&[file.path().into()])?.matrix("w", shape.0, shape.1)
    }

    #[test]
    fn a_product_is_the_sum_of_its_terms_in_every_type() {
        let weights = numbers(ROWS * INNER);
        for dtype in [Dtype::BF16, Dtype::F16, Dtype::F32] {
            let stored = stored(dtype, (ROWS, INNER)).unwrap();
            assert_eq!(stored.row(ROWS - 1), weights[(ROWS - 1) * INNER..]);
            for columns in [1, 3, 80] {
                let input = Matrix { values: numbers(INNER * columns), columns };
                let cell = |at: usize| {
                    let row = &weights[at / columns * INNER..];
                    row.iter().zip(input.column(at % columns)).map(|(a, b)| a * b).sum::<f32>()
                };
                let expected: Vec<f32> = (0..ROWS * columns).map(cell).collect();
                assert_eq!(stored.times(&input).values, expected, "{dtype:?}, {columns}");
            }
        }
    }

    #[test]
    fn another_type_or_shape_is_refused() {
        let why = |dtype, shape| stored(dtype, shape).err().unwrap();
        assert!(why(Dtype::I32, (ROWS, INNER)).contains("w.weight is of I32"));
        assert!(why(Dtype::F32, (INNER, ROWS)).contains("config.json says"));
    }
}
