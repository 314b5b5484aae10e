//! Running the NTT and the LDE, and checking their results.

use anyhow::Result;
use hashgrove::{Device, Digest, Domain, Hash, Layout, Matrix, RowOrder, Rows};

use super::case::Transform;
use super::checked::{Timed, Timer, checksum_of};
use super::input::sample;
use super::timing::Clock;

/// The shift of an LDE's coset. It is outside every field's two-adic subgroup.
pub const SHIFT: u64 = 31;
/// The fewest elements that a checksum hashes as one message.
const CHECKSUM_ROW_LEN: usize = 128;

pub fn upload(device: &Device, case: &Transform, input: &[u8]) -> Result<Matrix> {
    let rows = Rows::row_major(case.field.field(), input, 1 << case.log_size, case.width);
    Ok(device.pipeline(|pipeline| pipeline.upload(rows, Layout::default()))?)
}

pub fn run(device: &Device, case: &Transform, input: &Matrix) -> Result<Matrix> {
    let subgroup = |added| Domain::plonky3(input.field(), case.log_size + added);
    let order = RowOrder::BitReversed;
    Ok(device.pipeline(|pipeline| match case.blowup {
        None => pipeline.evaluate(input.clone(), subgroup(0)?, order),
        Some(_) => pipeline.lde(input.clone(), subgroup(0)?, subgroup(case.log_blowup())?.shifted(SHIFT)?, order),
    })?)
}

/// Times the case with its input on the device.
pub fn measure(timer: &mut Timer, case: &Transform, input: &[u8]) -> Result<Timed<Matrix>> {
    let device = &timer.device.clone();
    let matrix = upload(device, case, input)?;
    let job = || run(device, case, &matrix);
    timer.time(Clock::Kernels, job, |output| checksum(device, output), |output, _| holds(device, case, input, output))
}

/// A digest of the digests of all the rows. Short rows are joined, so that their digests take little memory.
pub fn checksum(device: &Device, output: &Matrix) -> Result<Digest> {
    let joined_rows = CHECKSUM_ROW_LEN.div_ceil(output.width()).next_power_of_two().min(output.height());
    let joined = output.reshape(joined_rows * output.width())?;
    checksum_of(device, &device.hash_batch(Hash::BLAKE3, joined.rows())?)
}

/// Spot-checks the result: the CPU transforms the first, middle and last columns, and samples of their rows are compared.
fn holds(device: &Device, case: &Transform, input: &[u8], output: &Matrix) -> Result<bool> {
    let size = output.field().element_len();
    let mut columns = vec![0, case.width / 2, case.width - 1];
    columns.dedup();
    let cells =
        input.chunks(case.width * size).flat_map(|row| columns.iter().flat_map(|column| &row[column * size..][..size]));
    let cpu = Device::cpu();
    let narrow = Transform { width: columns.len(), ..*case };
    let expected = run(&cpu, &narrow, &upload(&cpu, &narrow, &cells.copied().collect::<Vec<_>>())?)?;

    let read = |device: &Device, matrix| {
        device.pipeline(|pipeline| {
            let rows = pipeline.gather(&[(matrix, &sample(output.height()))], &[])?;
            Ok(pipeline.wait(rows)?.rows.concat())
        })
    };
    let found = read(device, output)?;
    Ok(found.chunks(case.width).flat_map(|row| columns.iter().map(|&column| row[column])).eq(read(&cpu, &expected)?))
}

#[cfg(test)]
mod tests {
    use super::super::case::FieldName;
    use super::super::input::Pool;
    use super::*;

    #[test]
    fn the_result_of_other_input_is_not_verified() -> Result<()> {
        for blowup in [None, Some(4)] {
            let cpu = Device::cpu();
            let case = Transform { field: FieldName::KoalaBear, log_size: 5, width: 6, blowup };
            let mut input = Pool::default().random(Some(case.field.field()), 6 * 4 * 32, 0)?.to_vec();
            let output = run(&cpu, &case, &upload(&cpu, &case, &input)?)?;
            assert!(holds(&cpu, &case, &input, &output)?);
            input[5 * 4] ^= 1;
            assert!(!holds(&cpu, &case, &input, &output)?);
            let changed = run(&cpu, &case, &upload(&cpu, &case, &input)?)?;
            assert_ne!(checksum(&cpu, &changed)?, checksum(&cpu, &output)?);
        }
        Ok(())
    }
}
