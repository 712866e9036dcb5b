// Written by bindgen from <infiniband/mad.h>: run `make generate`.

pub type ibmad_gid_t = [u8; 16usize];
#[repr(C)]
#[derive(Copy, Clone)]
pub struct ib_dr_path_t {
    pub cnt: ::std::os::raw::c_int,
    pub p: [u8; 64usize],
    pub drslid: u16,
    pub drdlid: u16,
}
impl Default for ib_dr_path_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct portid {
    pub lid: ::std::os::raw::c_int,
    pub drpath: ib_dr_path_t,
    pub grh_present: ::std::os::raw::c_int,
    pub gid: ibmad_gid_t,
    pub qp: u32,
    pub qkey: u32,
    pub sl: u8,
    pub pkey_idx: ::std::os::raw::c_uint,
}
impl Default for portid {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type ib_portid_t = portid;
unsafe extern "C" {
    pub static mut ibdebug: ::std::os::raw::c_int;
}
