//! Finds CUDA devices. burn panics over anything that is missing, so it is looked for first.

use burn_cuda::CudaDevice;
use cudarc::driver::CudaContext;

pub fn devices(count: usize) -> Result<Vec<CudaDevice>, String> {
    let refuse = |problem: &str| Err(problem.to_owned());
    let [has_driver, has_compiler, has_nccl] = libraries();
    if !has_driver {
        return refuse(
            "found no NVIDIA driver (libcuda); install one and check it with `nvidia-smi`, or use --backend flex",
        );
    }
    let found = CudaContext::device_count().unwrap_or(0) as usize;
    if found < count {
        return refuse(&format!(
            "found {found} devices and needs {count}; check `nvidia-smi` and CUDA_VISIBLE_DEVICES, or use --backend flex"
        ));
    }
    if !has_compiler {
        return refuse(
            "found no NVRTC (libnvrtc), which compiles its kernels; install the CUDA toolkit, and add its lib64 folder to LD_LIBRARY_PATH",
        );
    }
    if count > 1 && !has_nccl {
        return refuse(
            "found no NCCL (libnccl), which carries tensors between devices; install it and add its folder to LD_LIBRARY_PATH, or set `devices = 1`",
        );
    }
    let toolkit = cubecl::cuda::install::cuda_path();
    if !toolkit.is_some_and(|folder| folder.join("include/cuda_runtime.h").exists()) {
        return refuse(
            "found no CUDA headers (include/cuda_runtime.h); install the CUDA toolkit, and set CUDA_PATH to its folder",
        );
    }
    Ok((0..count).map(CudaDevice::new).collect())
}

#[allow(unsafe_code)]
fn libraries() -> [bool; 3] {
    // SAFETY: this only opens NVIDIA's libraries, as burn is about to do.
    unsafe {
        [
            cudarc::driver::sys::is_culib_present(),
            cudarc::nvrtc::sys::is_culib_present(),
            cudarc::nccl::sys::is_culib_present(),
        ]
    }
}
