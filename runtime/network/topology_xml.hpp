#pragma once

#include "runtime/network/pci_tree.hpp"

// NCCL's XML for a machine's PCI tree.
namespace tutti {

/// By bus id, and by the name of a NIC. Throws InputError for a file that is no such topology.
std::map<std::string, PciPlace> read_pci_places(const std::string& file);
std::string nccl_xml_of(const PciTree& tree);

}  // namespace tutti
