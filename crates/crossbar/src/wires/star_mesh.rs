//! Takes nodes out of a network of conductances, and leaves the same network to the rest.
//!
//! A node with the conductances gᵢ to its neighbours acts as gᵢ·gⱼ/Σg between each two of them. This
//! is Cholesky's factorisation with each pivot found as a sum. Nothing is ever subtracted, so small
//! conductances keep all their digits beside large ones.
//!
//! A matrix holds conductances below its diagonal, and its other entries mean nothing.

use faer::linalg::matmul::{matmul, triangular};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};
use triangular::BlockStructure::{Rectangular, TriangularLower};

/// So few nodes are not worth a matrix product.
const FEW_NODES: usize = 4;
/// More columns than this are shared between two threads.
const SERIAL_COLUMNS: usize = 128;

/// Eliminates the first `count` nodes. The column of each becomes gᵢ/√Σg.
pub(super) fn eliminate(mut mesh: MatMut<f64>, count: usize) {
    if count <= FEW_NODES {
        return (0..count).for_each(|node| eliminate_first(mesh.rb_mut().get_mut(node.., node..)));
    }
    let ((mut stars, rest), half) = (mesh.split_at_col_mut(count), count / 2);
    eliminate(stars.rb_mut(), half);
    eliminate(stars.rb_mut().get_mut(half.., half..), count - half);
    if rest.ncols() > 0 {
        add_meshes(rest.get_mut(count.., ..), stars.rb().get(count.., ..));
    }
}

fn eliminate_first(mesh: MatMut<f64>) {
    let mut columns = mesh.col_iter_mut().enumerate().map(|(node, column)| {
        let column = column.try_as_col_major_mut().expect("columns are contiguous");
        &mut column.as_slice_mut()[node + 1..]
    });
    let star = columns.next().expect("there is a node");
    let scale = star.iter().sum::<f64>().sqrt().recip();
    star.iter_mut().for_each(|link| *link *= scale);
    for (at, column) in columns.enumerate() {
        let near = star[at];
        column.iter_mut().zip(&star[at + 1..]).for_each(|(link, far)| *link += near * far);
    }
}

/// Adds the meshes of some stars to the first columns of a matrix.
fn add_meshes(mesh: MatMut<f64>, stars: MatRef<f64>) {
    let columns = mesh.ncols();
    if columns > SERIAL_COLUMNS {
        nonvol_interrupt::check();
        let half = columns / 2;
        let (left, right) = mesh.split_at_col_mut(half);
        rayon::join(
            || add_meshes(left, stars),
            || add_meshes(right.get_mut(half.., ..), stars.get(half.., ..)),
        );
        return;
    }
    let ((square, below), (near, far)) =
        (mesh.split_at_row_mut(columns), stars.split_at_row(columns));
    let (add, across) = (Accum::Add, near.transpose());
    let full = Rectangular;
    triangular::matmul(square, TriangularLower, add, near, full, across, full, 1.0, Par::Seq);
    matmul(below, add, far, across, 1.0, Par::Seq);
}
