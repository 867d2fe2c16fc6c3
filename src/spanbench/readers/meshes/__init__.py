"""Fields on meshes: files that pyvista reads, and samples that each have their own points."""
