//! Follows the forwarding tables along every path.
