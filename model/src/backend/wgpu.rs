//! Finds wgpu devices. burn panics if there is none, so they are counted first.

use burn_wgpu::graphics::{AutoGraphicsApi, GraphicsApi};
use burn_wgpu::{WgpuDevice, WgpuRuntime};
use cubecl::Runtime;
use cubecl::device::{Device, DeviceId};

/// Discrete GPUs first, and a software renderer only if there is no GPU.
pub fn devices(count: usize) -> Result<Vec<WgpuDevice>, String> {
    let mut found = WgpuRuntime::enumerate_all_devices(&AutoGraphicsApi::backend());
    found.sort_by_key(|id| id.type_id);
    let Some(best) = found.first().map(|id| id.type_id) else {
        return Err(String::from(
            "found no device; install your GPU's Vulkan driver (on Debian, mesa-vulkan-drivers) and check it with `vulkaninfo`, or use --backend flex",
        ));
    };
    let nth = |index: usize| WgpuDevice::from_id(DeviceId::new(best, index as u16));
    let alike = found.iter().filter(|id| id.type_id == best).count();
    if nth(0) == WgpuDevice::Cpu {
        static ONCE: std::sync::Once = std::sync::Once::new();
        ONCE.call_once(|| {
            log::warn!("wgpu found no GPU, and runs in software; --backend flex is far faster");
        });
    } else if alike < count {
        return Err(format!(
            "found {alike} devices and needs {count}; lower `devices`"
        ));
    }
    Ok((0..count).map(nth).collect())
}
