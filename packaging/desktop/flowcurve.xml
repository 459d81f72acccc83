<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-flowcurve-preset+json">
    <comment>Flowcurve preset</comment>
    <sub-class-of type="application/json"/>
    <icon name="flowcurve"/>
    <!-- Lighter than JSON's own pattern, so that the name alone never claims a file: the content decides. -->
    <glob pattern="*.json" weight="40"/>
    <!-- The keys that a preset starts with. A comparison's record has the same ones, but indented further. -->
    <magic priority="80">
      <match type="string" value="\n  &quot;format&quot;:" offset="1:8">
        <match type="string" value="\n  &quot;nfe&quot;:" offset="1:1024">
          <match type="string" value="\n  &quot;solver&quot;:" offset="1:1024"/>
        </match>
      </match>
    </magic>
  </mime-type>
  <!-- Qt stops at the first database that has a pattern, so outside /usr ours must hold JSON's own as well. -->
  <mime-type type="application/json">
    <comment>JSON document</comment>
    <generic-icon name="text-x-script"/>
    <glob pattern="*.json"/>
  </mime-type>
</mime-info>
