// Enki's side of the simulator benchmark: a round robot that spins when anything is near.
// Each line of input is an obstacle: its number of corners, then x and y of each, in centimetres.
#include <enki/PhysicalEngine.h>
#include <enki/interactions/IRSensor.h>
#include <enki/robots/DifferentialWheeled.h>

#include <ctime>
#include <iostream>
#include <string>
#include <vector>

int main(int, char** arguments) {
    Enki::World world(1000, 1000);
    for (size_t corners; std::cin >> corners;) {
        Enki::Polygon shape;
        Enki::Point centre(0, 0);
        for (double x, y; shape.size() < corners && std::cin >> x >> y;) {
            shape.push_back(Enki::Point(x, y));
            centre += shape.back() / corners;
        }
        for (auto& corner : shape) corner -= centre;
        auto obstacle = new Enki::PhysicalObject;
        obstacle->setCustomHull(Enki::PhysicalObject::Hull({shape, 30}), -1);
        obstacle->pos = centre;
        world.addObject(obstacle);
    }

    auto robot = new Enki::DifferentialWheeled(14, 100, 0);
    robot->setCylindric(10, 10, 500);
    robot->pos = Enki::Point(500, 500);
    robot->angle = 0.35;
    std::vector<Enki::IRSensor*> sensors;
    for (int degrees = -70; degrees <= 70; degrees += 20) {
        sensors.push_back(new Enki::IRSensor(robot, {0, 0}, 2, degrees * M_PI / 180, 100, 3731, 0.3, 0.7, 0));
        robot->addLocalInteraction(sensors.back());
    }
    world.addObject(robot);

    const long steps = std::stol(arguments[1]);
    const auto began = std::clock();
    for (long step = 0; step < steps; ++step) {
        world.step(0.12);
        bool near = false;
        for (auto sensor : sensors) near |= sensor->getRayDist(1) < 40;
        robot->leftSpeed = near ? -14 : 25;
        robot->rightSpeed = near ? 14 : 25;
    }
    std::cout << steps * double(CLOCKS_PER_SEC) / (std::clock() - began) << "\n";
}
