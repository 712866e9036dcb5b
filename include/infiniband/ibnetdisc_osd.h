/* SPDX-License-Identifier: MIT OR Apache-2.0 */

#warning "ibnetdisc_osd.h is obsolete and declares nothing."
