<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-jitscope-project">
    <comment>Jitscope project</comment>
    <sub-class-of type="application/json"/>
    <icon name="jitscope"/>
    <glob pattern="*.jitscope"/>
  </mime-type>
  <!-- Any Protocol Buffers message may be called .pb or .pbtxt, so another claim to those names wins. -->
  <mime-type type="application/x-tensorflow-graph">
    <comment>TensorFlow graph or SavedModel</comment>
    <glob pattern="saved_model.pb"/>
    <glob pattern="*.ckpt*.meta"/>
    <glob pattern="*.pb" weight="30"/>
  </mime-type>
  <mime-type type="text/x-tensorflow-graph">
    <comment>TensorFlow graph as text</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="saved_model.pbtxt"/>
    <glob pattern="*.pbtxt" weight="30"/>
  </mime-type>
  <mime-type type="application/x-tensorflow-events">
    <comment>TensorBoard log</comment>
    <glob pattern="events.out.tfevents.*"/>
  </mime-type>
</mime-info>
