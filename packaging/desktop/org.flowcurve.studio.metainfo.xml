<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.flowcurve.studio</id>
  <name>Flowcurve</name>
  <summary>Design sampling schedules for diffusion and flow models</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>GPL-3.0-or-later AND MIT</project_license>
  <developer_name>The Flowcurve authors</developer_name>
  <description>
    <p>
      Drag a curve and watch few-step samples change, train the schedule against a teacher in seconds, and export it to
      diffusers or ComfyUI. Small models are included, and no GPU is needed.
    </p>
    <p>It runs on PyTorch, which the command <code>flowcurve-setup</code> downloads once.</p>
  </description>
  <launchable type="desktop-id">flowcurve-studio.desktop</launchable>
  <provides>
    <binary>flowcurve</binary>
    <binary>flowcurve-studio</binary>
    <mediatype>application/x-flowcurve-preset+json</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
