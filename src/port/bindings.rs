// Written by bindgen from <infiniband/umad.h>: run `make generate`.

#[repr(C)]
#[derive(Default)]
pub struct __IncompleteArrayField<T>(::std::marker::PhantomData<T>, [T; 0]);
impl<T> __IncompleteArrayField<T> {
    #[inline]
    pub const fn new() -> Self {
        __IncompleteArrayField(::std::marker::PhantomData, [])
    }
    #[inline]
    pub fn as_ptr(&self) -> *const T {
        self as *const _ as *const T
    }
    #[inline]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self as *mut _ as *mut T
    }
    #[inline]
    pub unsafe fn as_slice(&self, len: usize) -> &[T] {
        unsafe { ::std::slice::from_raw_parts(self.as_ptr(), len) }
    }
    #[inline]
    pub unsafe fn as_mut_slice(&mut self, len: usize) -> &mut [T] {
        unsafe { ::std::slice::from_raw_parts_mut(self.as_mut_ptr(), len) }
    }
}
impl<T> ::std::fmt::Debug for __IncompleteArrayField<T> {
    fn fmt(&self, fmt: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
        fmt.write_str("__IncompleteArrayField")
    }
}
pub const UMAD_CA_NAME_LEN: u32 = 20;
pub const UMAD_CA_MAX_PORTS: u32 = 10;
pub type __u16 = ::std::os::raw::c_ushort;
pub type __u32 = ::std::os::raw::c_uint;
pub type __u64 = ::std::os::raw::c_ulonglong;
pub type __be16 = __u16;
pub type __be32 = __u32;
pub type __be64 = __u64;
#[repr(C, packed(4))]
#[derive(Copy, Clone)]
pub union umad_gid {
    pub raw: [u8; 16usize],
    pub raw_be16: [__be16; 8usize],
    pub global: umad_gid__bindgen_ty_1,
}
#[repr(C)]
#[derive(Default, Copy, Clone)]
pub struct umad_gid__bindgen_ty_1 {
    pub subnet_prefix: __be64,
    pub interface_id: __be64,
}
impl Default for umad_gid {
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
pub struct ib_mad_addr {
    pub qpn: __be32,
    pub qkey: __be32,
    pub lid: __be16,
    pub sl: u8,
    pub path_bits: u8,
    pub grh_present: u8,
    pub gid_index: u8,
    pub hop_limit: u8,
    pub traffic_class: u8,
    pub __bindgen_anon_1: ib_mad_addr__bindgen_ty_1,
    pub flow_label: __be32,
    pub pkey_index: u16,
    pub reserved: [u8; 6usize],
}
#[repr(C)]
#[derive(Copy, Clone)]
pub union ib_mad_addr__bindgen_ty_1 {
    pub gid: [u8; 16usize],
    pub ib_gid: umad_gid,
}
impl Default for ib_mad_addr__bindgen_ty_1 {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
impl Default for ib_mad_addr {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type ib_mad_addr_t = ib_mad_addr;
#[repr(C)]
pub struct ib_user_mad {
    pub agent_id: u32,
    pub status: u32,
    pub timeout_ms: u32,
    pub retries: u32,
    pub length: u32,
    pub addr: ib_mad_addr_t,
    pub data: __IncompleteArrayField<u8>,
}
impl Default for ib_user_mad {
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
pub struct umad_port {
    pub ca_name: [::std::os::raw::c_char; 20usize],
    pub portnum: ::std::os::raw::c_int,
    pub base_lid: ::std::os::raw::c_uint,
    pub lmc: ::std::os::raw::c_uint,
    pub sm_lid: ::std::os::raw::c_uint,
    pub sm_sl: ::std::os::raw::c_uint,
    pub state: ::std::os::raw::c_uint,
    pub phys_state: ::std::os::raw::c_uint,
    pub rate: ::std::os::raw::c_uint,
    pub capmask: __be32,
    pub gid_prefix: __be64,
    pub port_guid: __be64,
    pub pkeys_size: ::std::os::raw::c_uint,
    pub pkeys: *mut u16,
    pub link_layer: [::std::os::raw::c_char; 20usize],
}
impl Default for umad_port {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type umad_port_t = umad_port;
unsafe extern "C" {
    pub fn umad_init() -> ::std::os::raw::c_int;
    pub fn umad_get_cas_names(
        cas: *mut [::std::os::raw::c_char; 20usize],
        max: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int;
    pub fn umad_get_port(
        ca_name: *const ::std::os::raw::c_char,
        portnum: ::std::os::raw::c_int,
        port: *mut umad_port_t,
    ) -> ::std::os::raw::c_int;
    pub fn umad_release_port(port: *mut umad_port_t) -> ::std::os::raw::c_int;
    pub fn umad_open_port(
        ca_name: *const ::std::os::raw::c_char,
        portnum: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int;
    pub fn umad_close_port(portid: ::std::os::raw::c_int) -> ::std::os::raw::c_int;
    pub fn umad_get_mad(umad: *mut ::std::os::raw::c_void) -> *mut ::std::os::raw::c_void;
    pub fn umad_status(umad: *mut ::std::os::raw::c_void) -> ::std::os::raw::c_int;
    pub fn umad_set_addr(
        umad: *mut ::std::os::raw::c_void,
        dlid: ::std::os::raw::c_int,
        dqp: ::std::os::raw::c_int,
        sl: ::std::os::raw::c_int,
        qkey: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int;
    pub fn umad_send(
        portid: ::std::os::raw::c_int,
        agentid: ::std::os::raw::c_int,
        umad: *mut ::std::os::raw::c_void,
        length: ::std::os::raw::c_int,
        timeout_ms: ::std::os::raw::c_int,
        retries: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int;
    pub fn umad_recv(
        portid: ::std::os::raw::c_int,
        umad: *mut ::std::os::raw::c_void,
        length: *mut ::std::os::raw::c_int,
        timeout_ms: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int;
    pub fn umad_poll(portid: ::std::os::raw::c_int, timeout_ms: ::std::os::raw::c_int) -> ::std::os::raw::c_int;
    pub fn umad_register(
        portid: ::std::os::raw::c_int,
        mgmt_class: ::std::os::raw::c_int,
        mgmt_version: ::std::os::raw::c_int,
        rmpp_version: u8,
        method_mask: *mut ::std::os::raw::c_long,
    ) -> ::std::os::raw::c_int;
    pub fn umad_unregister(portid: ::std::os::raw::c_int, agentid: ::std::os::raw::c_int) -> ::std::os::raw::c_int;
}
