<!DOCTYPE PickedPoints>
<PickedPoints>
<point y="2" x="1" z="3" name="a"/>
<point active="0" x="0" y="0" z="0" name="b"/>
<point z="9" x="7" y="8.5" active="1" name="c"/>
</PickedPoints>