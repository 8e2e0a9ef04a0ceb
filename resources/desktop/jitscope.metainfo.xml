<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>jitscope</id>
  <name>Jitscope</name>
  <summary>See and steer what TensorFlow's XLA JIT does to a model</summary>
  <description>
    <p>
      Open a SavedModel, a checkpoint or a graph to see the clusters that TensorFlow would form for XLA, the cycles
      that split them, and a stack trace for each op that cannot be compiled.
    </p>
    <p>Paint jit scopes, run the model, and export a model that TensorFlow obeys. TensorFlow itself is not needed.</p>
  </description>
  <launchable type="desktop-id">jitscope.desktop</launchable>
  <icon type="stock">jitscope</icon>
  <categories>
    <category>Development</category>
    <category>Profiling</category>
  </categories>
  <provides>
    <binary>jitscope</binary>
    <library>libjitscope.so.0</library>
    <mediatype>application/x-jitscope-project</mediatype>
    <mediatype>application/x-tensorflow-graph</mediatype>
    <mediatype>text/x-tensorflow-graph</mediatype>
    <mediatype>application/x-tensorflow-events</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
