<?xml version="1.0" encoding="ISO-8859-1"?>
<dataset><images><image file="á.jpg"><box>
<part name="10" x="7" y="8.5"/><part name="01" x="1" y="2"/><part name="2" x="4" y="5"/>
</box></image></images></dataset>