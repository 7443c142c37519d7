// Times DetourCrowd on a Moving AI grid map (1 m cells); prints one JSON line.
// Build: g++ -O2 detour_crowd.cpp -o detour_crowd -I/usr/include/recastnavigation -lDetourCrowd -lDetour -lRecast
// Usage: detour_crowd MAP AGENTS TICKS
#include <DetourCommon.h>
#include <DetourCrowd.h>
#include <DetourNavMeshBuilder.h>
#include <Recast.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <random>
#include <string>
#include <vector>

constexpr float RADIUS = 0.4f, HEIGHT = 2.0f, SPEED = 3.5f, DT = 1.0f / 30;
constexpr float ARRIVED = 1.0f;     // metres from the goal
constexpr float VOXEL = 0.2f;       // metres; RADIUS is exactly two voxels
constexpr float EDGE_ERROR = 1.3f;  // voxels; Recast's default
constexpr int MAX_AGENTS = 16383;   // dtProximityGrid: 16-bit indices, four entries per agent

struct Grid {
    int width = 0, height = 0;
    std::vector<std::string> rows;
    bool open(int x, int y) const {
        return x >= 0 && y >= 0 && x < width && y < height && rows[y][x] == '.';
    }
};
struct Cell { int x, y; };
struct Point { dtPolyRef poly = 0; float pos[3] = {}; };

static void require(bool ok, const char* message) {
    if (ok) return;
    std::fprintf(stderr, "detour_crowd: %s\n", message);
    std::exit(1);
}

static double cpuMs() {
    timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}

static Grid readGrid(const char* path) {
    std::ifstream in(path);
    Grid grid;
    std::string word;  // header: type octile height H width W map
    in >> word >> word >> word >> grid.height >> word >> grid.width >> word;
    require(in && word == "map" && grid.width > 0 && grid.height > 0, "cannot read the map header");
    for (int y = 0; y < grid.height; y++) {
        require(in >> word && int(word.size()) == grid.width, "bad map row");
        grid.rows.push_back(word);
    }
    return grid;
}

// Without corner cutting, 8-connected areas are the same as 4-connected ones.
static std::vector<Cell> largestArea(Grid grid) {
    std::vector<Cell> best, area;
    auto visit = [&](int x, int y) {
        if (!grid.open(x, y)) return;
        grid.rows[y][x] = '@';
        area.push_back({x, y});
    };
    for (int y = 0; y < grid.height; y++)
        for (int x = 0; x < grid.width; x++) {
            area.clear();
            visit(x, y);
            for (size_t i = 0; i < area.size(); i++) {
                const Cell c = area[i];
                visit(c.x - 1, c.y), visit(c.x + 1, c.y), visit(c.x, c.y - 1), visit(c.x, c.y + 1);
            }
            if (area.size() > best.size()) best.swap(area);
        }
    return best;
}

// Two triangles for each horizontal run of walkable cells.
static void rasterize(rcContext& ctx, const Grid& grid, rcHeightfield& field) {
    const float inset = 0.01f;  // keeps a run out of the voxels it only touches
    for (int y = 0; y < grid.height; y++)
        for (int x = 0; x < grid.width; x++) {
            if (!grid.open(x, y)) continue;
            const float x0 = x + inset, z0 = y + inset, z1 = y + 1 - inset;
            while (grid.open(x, y)) x++;
            const float x1 = x - inset;
            const float a[] = {x0, 0, z0}, b[] = {x0, 0, z1}, c[] = {x1, 0, z1}, d[] = {x1, 0, z0};
            require(rcRasterizeTriangle(&ctx, a, b, c, RC_WALKABLE_AREA, field) &&
                    rcRasterizeTriangle(&ctx, a, c, d, RC_WALKABLE_AREA, field), "cannot rasterize");
        }
}

// One tile. Everything allocated here lives until the process exits.
static dtNavMesh* buildNavMesh(const Grid& grid) {
    rcContext ctx(false);
    const float low[] = {0, -1, 0}, high[] = {float(grid.width), HEIGHT, float(grid.height)};
    auto voxels = [](float metres) { return int(metres / VOXEL + 0.5f); };
    rcHeightfield& field = *rcAllocHeightfield();
    rcCompactHeightfield& compact = *rcAllocCompactHeightfield();
    rcContourSet& contours = *rcAllocContourSet();
    rcPolyMesh& mesh = *rcAllocPolyMesh();
    require(rcCreateHeightfield(&ctx, field, voxels(high[0]), voxels(high[2]), low, high, VOXEL, VOXEL),
            "cannot allocate the heightfield");
    rasterize(ctx, grid, field);
    require(rcBuildCompactHeightfield(&ctx, voxels(HEIGHT), 1, field, compact) &&
            rcErodeWalkableArea(&ctx, voxels(RADIUS), compact) &&
            rcBuildDistanceField(&ctx, compact) &&
            rcBuildRegions(&ctx, compact, 0, 8 * 8, 20 * 20) &&
            rcBuildContours(&ctx, compact, EDGE_ERROR, 0, contours) &&
            rcBuildPolyMesh(&ctx, contours, DT_VERTS_PER_POLYGON, mesh), "Recast failed");
    for (int i = 0; i < mesh.npolys; i++) mesh.flags[i] = 1;

    dtNavMeshCreateParams params{};
    params.verts = mesh.verts, params.vertCount = mesh.nverts;
    params.polys = mesh.polys, params.polyCount = mesh.npolys, params.nvp = mesh.nvp;
    params.polyAreas = mesh.areas, params.polyFlags = mesh.flags;
    params.walkableHeight = HEIGHT, params.walkableRadius = RADIUS, params.walkableClimb = VOXEL;
    params.cs = params.ch = VOXEL;
    params.buildBvTree = true;
    dtVcopy(params.bmin, mesh.bmin), dtVcopy(params.bmax, mesh.bmax);
    unsigned char* data = nullptr;
    int size = 0;
    dtNavMesh* nav = dtAllocNavMesh();
    require(dtCreateNavMeshData(&params, &data, &size) &&
            dtStatusSucceed(nav->init(data, size, DT_TILE_FREE_DATA)), "cannot build the navmesh");
    return nav;
}

static bool hasFullPath(const dtCrowdAgent& agent) {
    return agent.targetState == DT_CROWDAGENT_TARGET_VALID && agent.corridor.getLastPoly() == agent.targetRef;
}

int main(int argc, char** argv) {
    require(argc == 4, "usage: detour_crowd MAP AGENTS TICKS");
    const int agents = std::atoi(argv[2]), ticks = std::atoi(argv[3]);
    require(agents > 0 && agents <= MAX_AGENTS && ticks > 0, "need 1..16383 agents and at least 1 tick");
    const Grid grid = readGrid(argv[1]);
    const std::vector<Cell> area = largestArea(grid);
    require(!area.empty(), "the map has no walkable cell");
    dtCrowd& crowd = *dtAllocCrowd();
    require(crowd.init(agents, RADIUS, buildNavMesh(grid)), "cannot create the crowd");

    // A random point on the mesh, at least minDistance from `from` in a straight line.
    std::mt19937 rng(1);
    auto randomPoint = [&](const float* from, float minDistance) {
        Point point;
        for (int tries = 0; !point.poly; tries++) {
            require(tries < 100000, "cannot find a start or a far goal");
            const Cell c = area[rng() % area.size()];
            const float pos[] = {c.x + rng() % 1000 / 1000.f, 0, c.y + rng() % 1000 / 1000.f};
            if (from && dtVdist2D(from, pos) < minDistance) continue;
            crowd.getNavMeshQuery()->findNearestPoly(pos, crowd.getQueryExtents(), crowd.getFilter(0),
                                                     &point.poly, point.pos);
        }
        return point;
    };
    std::vector<Point> goals(agents);
    auto newGoal = [&](int i) {  // "far" is a quarter of the map's longer side
        goals[i] = randomPoint(crowd.getAgent(i)->npos, dtMax(grid.width, grid.height) / 4.f);
        require(crowd.requestMoveTarget(i, goals[i].poly, goals[i].pos), "goal refused");
    };

    dtCrowdAgentParams params{};
    params.radius = RADIUS, params.height = HEIGHT;
    params.maxSpeed = SPEED, params.maxAcceleration = 8;
    params.collisionQueryRange = 4 * RADIUS;  // the demo's 12 radii is slower
    params.separationWeight = 2;
    params.updateFlags = DT_CROWD_SEPARATION;
    for (int i = 0; i < agents; i++) {
        require(crowd.addAgent(randomPoint(nullptr, 0).pos, &params) == i, "agent refused");
        newGoal(i);
    }

    double totalMs = 0, walked = 0;
    std::vector<Point> before(agents);
    for (int tick = 0; tick < ticks; tick++) {
        for (int i = 0; i < agents; i++) dtVcopy(before[i].pos, crowd.getAgent(i)->npos);
        const double start = cpuMs();
        crowd.update(DT, nullptr);
        totalMs += cpuMs() - start;
        for (int i = 0; i < agents; i++) {
            walked += dtVdist2D(crowd.getAgent(i)->npos, before[i].pos);
            if (dtVdist2D(crowd.getAgent(i)->npos, goals[i].pos) < ARRIVED) newGoal(i);
        }
    }

    int waiting = 0;
    for (int i = 0; i < agents; i++) waiting += !hasFullPath(*crowd.getAgent(i));
    std::printf("{\"agents\": %d, \"ticks\": %d, \"cpu_ms_per_tick\": %.3f, \"waiting_share\": %.4f, "
                "\"walked_m\": %.2f}\n",
                agents, ticks, totalMs / ticks, double(waiting) / agents, walked / agents);
}
