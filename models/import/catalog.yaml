# The devices that the importers recognise. Every rate is from a datasheet, and is for one direction.
#
# Where a source gives only an architecture, a number of links or a PCIe rate, the first GPU that fits is assumed.
# `wiring` is how such GPUs are usually joined: by a `switch`, as a `mesh`, or by a `bridge` between neighbours.
# A GPU with `c2c` reaches its host by that link, and reports a PCIe link that carries no data.
gpus:
  - {name: h100, preset: hgx-h100, architecture: sm90, pci_ids: ['10de:2330'],
     memory: 3.35 TB/s, pcie: 63 GB/s, wiring: switch, links: 18, link: 25 GB/s}
  - {name: a100, preset: hgx-a100, architecture: sm80, pci_ids: ['10de:20b2'],
     memory: 2039 GB/s, pcie: 31.5 GB/s, wiring: switch, links: 12, link: 25 GB/s}
  - {name: v100, preset: hgx-a100, architecture: sm70, pci_ids: ['10de:1db1', '10de:1db5', '10de:1db8'],
     memory: 900 GB/s, pcie: 15.75 GB/s, wiring: switch, links: 6, link: 25 GB/s}
  - {name: a100-40gb, preset: hgx-a100, architecture: sm80, pci_ids: ['10de:20b0'],
     memory: 1555 GB/s, pcie: 31.5 GB/s, wiring: switch, links: 12, link: 25 GB/s}
  - {name: a100-pcie, preset: hgx-a100, architecture: sm80, pci_ids: ['10de:20b5'],
     memory: 1935 GB/s, pcie: 31.5 GB/s, wiring: bridge, links: 12, link: 25 GB/s}
  - {name: a100-pcie-40gb, preset: hgx-a100, architecture: sm80, pci_ids: ['10de:20f1'],
     memory: 1555 GB/s, pcie: 31.5 GB/s, wiring: bridge, links: 12, link: 25 GB/s}
  - {name: h100-pcie, preset: hgx-h100, architecture: sm90, pci_ids: ['10de:2331'],
     memory: 2 TB/s, pcie: 63 GB/s, wiring: bridge, links: 12, link: 25 GB/s}
  - {name: h100-nvl, preset: hgx-h100, architecture: sm90, pci_ids: ['10de:2321'],
     memory: 3.9 TB/s, pcie: 63 GB/s, wiring: bridge, links: 12, link: 25 GB/s}
  - {name: h200, preset: hgx-h200, architecture: sm90, pci_ids: ['10de:2335'],
     memory: 4.8 TB/s, pcie: 63 GB/s, wiring: switch, links: 18, link: 25 GB/s}
  - {name: h200-nvl, preset: hgx-h200, architecture: sm90, pci_ids: ['10de:233b'],
     memory: 4.8 TB/s, pcie: 63 GB/s, wiring: bridge, links: 18, link: 25 GB/s}
  - {name: gh200, preset: gh200-slingshot, architecture: sm90, pci_ids: ['10de:2342'], c2c: true,
     memory: 4 TB/s, pcie: 63 GB/s, wiring: mesh, links: 18, link: 25 GB/s}
  - {name: b200, preset: hgx-b200, architecture: sm100, pci_ids: ['10de:2901'],
     memory: 8 TB/s, pcie: 63 GB/s, wiring: switch, links: 18, link: 50 GB/s}
  - {name: gb200, preset: gb200-nvl72, architecture: sm100, pci_ids: ['10de:2941'], c2c: true,
     memory: 8 TB/s, pcie: 63 GB/s, wiring: switch, links: 18, link: 50 GB/s}
  - {name: b300, preset: hgx-b300, architecture: sm103, pci_ids: ['10de:3182'],
     memory: 8 TB/s, pcie: 121 GB/s, wiring: switch, links: 18, link: 50 GB/s}
  - {name: gb300, preset: gb300-nvl72, architecture: sm103, pci_ids: ['10de:31c2'], c2c: true,
     memory: 8 TB/s, pcie: 121 GB/s, wiring: switch, links: 18, link: 50 GB/s}
  - {name: l40s, preset: pcie-l40s, architecture: sm89, pci_ids: ['10de:26b9'],
     memory: 864 GB/s, pcie: 31.5 GB/s}
  - {name: rtx-pro-6000, preset: pcie-rtxpro6000, architecture: sm120, pci_ids: ['10de:2bb5'],
     memory: 1597 GB/s, pcie: 63 GB/s}
  - {name: mi300x, preset: mi300x, architecture: gfx942, pci_ids: ['1002:74a1', '1002:74b5'],
     memory: 5.3 TB/s, pcie: 63 GB/s, wiring: mesh, links: 7, link: 64 GB/s}
  - {name: mi325x, preset: mi300x, architecture: gfx942, pci_ids: ['1002:74a5'],
     memory: 6 TB/s, pcie: 63 GB/s, wiring: mesh, links: 7, link: 64 GB/s}
  - {name: mi355x, preset: mi355x, architecture: gfx950, pci_ids: ['1002:75a3'],
     memory: 8 TB/s, pcie: 63 GB/s, wiring: mesh, links: 7, link: 76.8 GB/s}

# The top speed of a port, for sources that name the card and not its speed.
nics:
  '15b3:1017': 100 Gb/s  # ConnectX-5
  '15b3:101b': 200 Gb/s  # ConnectX-6
  '15b3:1021': 400 Gb/s  # ConnectX-7
  '15b3:1023': 800 Gb/s  # ConnectX-8
  '1d0f:efa0': 100 Gb/s  # EFA
  '1d0f:efa1': 100 Gb/s  # EFA, second generation
