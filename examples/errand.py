"""Go to the kitchen, look round it, and come home. Deploy it with a plan that names both places."""

import rover

ended = rover.go("kitchen")
print("kitchen:", ended)
if ended == "arrived":
    print("nearest thing:", min(mm for mm in rover.ranges_mm() if mm is not None), "mm")
    print("roaming:", rover.roam(seconds=10))
print("dock:", rover.go("dock"))
