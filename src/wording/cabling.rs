//! Sentences about links, trees and servers.
