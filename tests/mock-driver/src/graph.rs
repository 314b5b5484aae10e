//! Graphs, of one kernel each.

use crate::Out;
use crate::launch::{KernelNode, Launch};
use crate::state::{Driver, Handle, INVALID_HANDLE, INVALID_VALUE, Result, demand, misuse};

/// A graph, or the executable copy of one.
#[derive(Default)]
pub struct Graph {
    is_executable: bool,
    node: Option<(Handle, Launch)>,
}

impl Driver {
    fn graph(&mut self, handle: Handle, is_executable: bool) -> Result<&mut Graph> {
        let graph = self.graphs.get_mut(&handle).filter(|graph| graph.is_executable == is_executable);
        graph.ok_or_else(|| misuse(INVALID_HANDLE, "there is no such graph"))
    }

    fn node_of(&mut self, handle: Handle, is_executable: bool) -> Result<&mut (Handle, Launch)> {
        self.graph(handle, is_executable)?.node.as_mut().ok_or_else(|| misuse(INVALID_VALUE, "the graph is empty"))
    }

    fn add_graph(&mut self, place: Out<Handle>, graph: Graph) -> Result {
        let handle = self.new_handle();
        self.graphs.insert(handle, graph);
        place.set(handle)
    }

    fn destroy_graph(&mut self, handle: Handle, is_executable: bool) -> Result {
        self.graph(handle, is_executable)?;
        self.graphs.remove(&handle);
        Ok(())
    }
}

exports! {
    Work fn cuGraphCreate(driver, graph: Out<Handle>, _flags: u32) {
        driver.add_graph(graph, Graph::default())
    }

    Work fn cuGraphAddKernelNode(driver, node: Out<Handle>, graph: Handle, _after: u64, after_count: usize, kernel: &KernelNode) {
        let (handle, launch) = (driver.new_handle(), driver.launch_of(kernel)?);
        let earlier = driver.graph(graph, false)?.node.replace((handle, launch));
        demand(earlier.is_none() && after_count == 0, INVALID_VALUE, "the mock's graphs have one node")?;
        node.set(handle)
    }

    Work fn cuGraphInstantiate_v2(driver, executable: Out<Handle>, graph: Handle, _failed: u64, _log: u64, _log_len: usize) {
        let node = Some(*driver.node_of(graph, false)?);
        driver.add_graph(executable, Graph { is_executable: true, node })
    }

    Work fn cuGraphExecKernelNodeSetParams(driver, executable: Handle, node: Handle, kernel: &KernelNode) {
        let launch = driver.launch_of(kernel)?;
        let (handle, known) = driver.node_of(executable, true)?;
        demand(*handle == node && known.function == launch.function, INVALID_VALUE, "the node is of another kernel")?;
        *known = launch;
        Ok(())
    }

    Work fn cuGraphLaunch(driver, executable: Handle, stream: Handle) {
        let (_, launch) = *driver.node_of(executable, true)?;
        driver.enqueue_launch(stream, launch)
    }

    Finish fn cuGraphExecDestroy(driver, executable: Handle) {
        driver.destroy_graph(executable, true)
    }

    Finish fn cuGraphDestroy(driver, graph: Handle) {
        driver.destroy_graph(graph, false)
    }
}
