<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/presets">
    <file>dcqcn/nvidia.yaml</file>
    <file>dcqcn/paper.yaml</file>
    <file>nic/connectx-7.yaml</file>
    <file>nic/ideal.yaml</file>
    <file>server/hgx-h100.yaml</file>
    <file>server/host.yaml</file>
    <file>switch/ideal.yaml</file>
    <file>switch/tomahawk-4.yaml</file>
  </gresource>
</gresources>
