//! `nonvol crossbar mvm` on files as NumPy, PyTorch, pandas and spreadsheets write them.

mod program;

use half::{bf16, f16};
use program::Folder;
use safetensors::tensor::{Dtype, SafeTensors, TensorView};

/// Two inputs by three outputs, which every type holds exactly.
const WEIGHTS: [f32; 6] = [1.0, 2.0, 0.0, 4.0, 8.0, 1.0];
const TRANSPOSED: [f32; 6] = [1.0, 4.0, 2.0, 8.0, 0.0, 1.0];
const PRODUCT: &str = "-7.0,-14.0,-2.0\n2.5,5.0,0.5\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("w.csv", "1,2,0\n4,8,1\n");
    folder.write("x.csv", "1,-2\n0.5,0.5\n");
    folder
}

fn bytes<const N: usize>(values: &[f32], encode: fn(f32) -> [u8; N]) -> Vec<u8> {
    values.iter().copied().flat_map(encode).collect()
}

fn npy(dtype: &str, fortran: &str, shape: &str, data: Vec<u8>) -> Vec<u8> {
    let header =
        format!("{{'descr': '{dtype}', 'fortran_order': {fortran}, 'shape': ({shape}), }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), &data].concat()
}

fn tensors(all: &[(&str, Dtype, &[usize], Vec<u8>)]) -> Vec<u8> {
    let views = all.iter().map(|(name, dtype, shape, data)| {
        (*name, TensorView::new(*dtype, shape.to_vec(), data).unwrap())
    });
    safetensors::serialize(views, None).unwrap()
}

fn ideal(folder: &Folder, operands: &str) -> String {
    folder.text(&format!("crossbar mvm --device ideal -o y.csv {operands}"));
    folder.read("y.csv")
}

#[test]
fn every_format_gives_the_same_product() {
    let (folder, single) = (folder(), f32::to_le_bytes);
    let bias = ("fc.bias", Dtype::F32, &[3][..], bytes(&[9.0; 3], single));
    let brain = bytes(&TRANSPOSED, |it| bf16::from_f32(it).to_le_bytes());
    let half = bytes(&WEIGHTS, |it| f16::from_f32(it).to_le_bytes());
    let model = [
        ("a", Dtype::F32, &[3, 2][..], bytes(&[7.0; 6], single)),
        ("b", Dtype::F16, &[2, 3], half.clone()),
    ];
    for (file, options) in [
        (npy("<f4", "False", "2, 3", bytes(&WEIGHTS, single)), ""),
        (npy(">f8", "True", "2, 3", bytes(&TRANSPOSED, |it| f64::from(it).to_be_bytes())), ""),
        (npy("<f2", "False", "2, 3", half), ""),
        (npy("<i8", "False", "2, 3", bytes(&WEIGHTS, |it| (it as i64).to_le_bytes())), ""),
        (npy("|u1", "True", "3, 1, 2", bytes(&WEIGHTS, |it| [it as u8])), "--transpose"),
        (tensors(&[bias, ("fc.weight", Dtype::BF16, &[3, 2], brain)]), "--transpose"),
        (tensors(&model), "--tensor b"),
        ("Layer 1\r\n\r\na;b;c\r\n1,0;2,0;0\r\n4,0;8,0;1\r\n".into(), ""),
        (",0,1,2\n0,1.0,2.0,0.0\n1,4.0,8.0,1.0\n".into(), ""),
        ("input\ta\tb\tc\nfirst\t1\t2\t0\nsecond\t4\t8\t1\n".into(), ""),
    ] {
        folder.write("weights", &file);
        let shown = String::from_utf8_lossy(&file);
        assert_eq!(ideal(&folder, &format!("weights x.csv {options}")), PRODUCT, "{shown}");
    }
    assert_eq!(ideal(&folder, "w.csv - < x.csv"), PRODUCT);
}

#[test]
fn outputs_keep_the_leading_axes_of_the_inputs() {
    let folder = folder();
    // In Fortran's order, these are the vectors (1, 0), (2, 0), (0, 1) and (0, 2).
    let inputs = bytes(&[1.0, 0.0, 2.0, 0.0, 0.0, 1.0, 0.0, 2.0], f32::to_le_bytes);
    folder.write("x.npy", npy("<f4", "True", "2, 2, 2", inputs));
    let expected = [1.0, 2.0, 0.0, 2.0, 4.0, 0.0, 4.0, 8.0, 1.0, 8.0, 16.0, 2.0];
    folder.text("crossbar mvm w.csv x.npy --device ideal,pcm -o y.npy");
    let file = std::fs::read(folder.path("y.ideal.npy")).unwrap();
    let saved = npyz::NpyFile::new(&file[..]).unwrap();
    assert_eq!(saved.shape(), [2, 2, 3]);
    assert_eq!(saved.into_vec::<f32>().unwrap(), expected);
    assert!(folder.path("y.pcm.npy").exists());

    folder.text("crossbar mvm w.csv x.npy --device ideal -o y.safetensors");
    let file = std::fs::read(folder.path("y.safetensors")).unwrap();
    let saved = SafeTensors::deserialize(&file).unwrap().tensor("outputs").unwrap();
    assert_eq!(
        (saved.shape(), saved.data()),
        (&[2, 2, 3][..], &bytes(&expected, f32::to_le_bytes)[..])
    );
}

#[test]
fn the_report_gives_the_error_of_the_saved_outputs_its_cause_and_the_clips() {
    let folder = folder();
    let line = "crossbar mvm w.csv x.csv -o y.csv --input-range 0.5 --report page.html";
    let record = folder.json(line)["results"][0].take();
    let numbers = |text: &str| -> Vec<f64> {
        text.trim().split([',', '\n']).map(|it| it.parse().unwrap()).collect()
    };
    let (saved, exact) = (numbers(&folder.read("y.csv")), numbers(PRODUCT));
    let norm = |values: Vec<f64>| values.into_iter().fold(0.0, f64::hypot);
    let error = norm(saved.iter().zip(&exact).map(|(a, b)| a - b).collect()) / norm(exact);
    assert!((record["relative_error"].as_f64().unwrap() - error).abs() < 1e-6);
    assert_eq!(
        (&record["main_cause"], &record["clipped_inputs"]),
        (&"input-converter".into(), &2.into())
    );
    assert_eq!((&record["mvms"], &record["product_ns"]), (&3.into(), &18_000.0.into()));
    assert!(folder.text(line).contains("3.26 pJ (D†)"));
    assert_eq!(folder.read("page.html").matches("<svg").count(), 3);
}

#[test]
fn one_column_is_one_vector() {
    let folder = folder();
    folder.write("column.csv", "x\n1\n-2\n");
    assert_eq!(ideal(&folder, "w.csv column.csv"), "-7.0,-14.0,-2.0\n");
    // Weights with one row take each number as a vector.
    folder.write("row.csv", "2,4\n");
    assert_eq!(ideal(&folder, "row.csv column.csv"), "2.0,4.0\n-4.0,-8.0\n");
}

#[test]
fn bad_input_is_named_and_leaves_no_output() {
    let (folder, single) = (folder(), f32::to_le_bytes);
    let nan = bytes(&[0.0, 0.0, 0.0, 0.0, f32::NAN, 0.0], single);
    let matrix = |name| (name, Dtype::F32, &[2, 3][..], nan.clone());
    for (file, options, message) in [
        (npy("<f4", "False", "2, 3", nan.clone()), "", "bad: at [1, 1], NaN is not a finite"),
        (npy("<f4", "True", "2, 3", nan.clone()), "", "at [0, 2], NaN"),
        (npy("<f8", "False", "1,", 1e300f64.to_le_bytes().into()), "", "1e300 is too large"),
        (npy("<f8", "False", "1,", 1e-300f64.to_le_bytes().into()), "", "too small for single"),
        (npy("<f4", "False", "2, 3", vec![0; 9]), "", "ends after 2 of its 6 numbers"),
        (npy("<c8", "False", "2, 3", vec![0; 48]), "", "its type is '<c8'"),
        (npy("<f4", "False", "0, 3", vec![]), "", "it is 0 × 3, and must hold 1 to"),
        (npy("<f4", "False", "99999, 99999", vec![]), "", "must hold 1 to 268435456"),
        (npy("<f4", "False", "9999999999, 9999999999", vec![]), "", "far too large"),
        (npy("<f4", "False", &"[".repeat(50), vec![]), "", "not a .npy file of numbers"),
        (npy("<f4", "False", "2, 1, 3", vec![0; 24]), "", "weights have two axes"),
        (tensors(&[matrix("a"), matrix("b")]), "", "--tensor from a (2 × 3), b (2 × 3)"),
        (tensors(&[matrix("a")]), "--tensor c", "no tensor is named `c`"),
        (tensors(&[matrix("a")]), "", "`a`: at [1, 1], NaN"),
        ("1,2\n3,inf\n".into(), "", "bad, row 2, column `2`: `inf` is not finite"),
        ("nan,nan\n3,4\n".into(), "", "row 1, column `1`: `nan` is not a finite"),
        ("1,x\n3,4\n5,6\n".into(), "", "row 1, column `2`: `x` is not a number"),
        ("a,b\nx,2\n3,4\n".into(), "", "row 2, column `1`: `x` is not a number"),
        ("a,b\n1,\n3,\n".into(), "", "row 2, column `2`: a number is missing"),
        ("1,2\n3\n".into(), "", "row 2, column `2`: a number is missing"),
        ("1,2\n3,4,5\n".into(), "", "row 2, column `3`: the first row of numbers ends"),
        ("0,1,2\n0.5,1.0,2.0\n".into(), "", "may be column numbers"),
        ("1,2\n3,4\n5,6\n".into(), "", "bad (3 × 2) takes 3; if it has a row for each output"),
        ("3e38\n-3e38\n".into(), "", "output [0, 0] is too large"),
    ] {
        folder.write("bad", file);
        folder.refuses(&format!("crossbar mvm bad x.csv -o y.npy {options}"), 1, message);
    }
    for (options, message) in [
        ("--output-range 0", "--output-range is 0.0, and must be from"),
        ("--input-range 0", "--input-range is 0.0"),
        ("--input-bits 0", "--input-bits must be from 1 to 16"),
        ("--time -1", "--time is -1.0"),
        ("--without noise", "read-noise"),
        ("-o y.txt", "--output must end in"),
        ("-o x.csv", "would be overwritten"),
    ] {
        folder.refuses(&format!("crossbar mvm w.csv x.csv {options}"), 2, message);
    }
}

#[test]
fn outlying_weights_bring_advice_that_helps() {
    let folder = Folder::new();
    let row = |first: u32| format!("{first}{}\n", ",1".repeat(39));
    folder.write("w.csv", row(60) + &row(1).repeat(39));
    folder.write(
        "x.csv",
        (0..40).map(|i| ["0", "1", "-1", "1", "1"][i % 5]).collect::<Vec<_>>().join(","),
    );
    let line = "crossbar mvm w.csv x.csv --no-causes";
    assert!(folder.text(line).contains("Try --column-scales"));
    assert!(!folder.text(&format!("{line} --column-scales")).contains("Try"));
    let error = |more| folder.numbers(&format!("{line} {more}"), "rms_error")[0];
    assert!(error("--column-scales") < error("") / 2.0);
}
